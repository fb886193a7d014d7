import pytest

from course.worlds.flights.world import Flights


def test_every_world_has_a_choice_to_make():
    for seed in range(300):
        world, ruled = Flights(seed), Flights(seed, ["standing rule"])
        covered = [flight for flight in world.flights[:3] if flight.points <= world.balance]
        assert covered == [world.best, ruled.best]
        assert len({flight.flight_id for flight in world.flights}) == 6
        assert len(str(world.search_flights(world.city))) < 600  # so it is never offloaded


@pytest.mark.parametrize(
    ("booked", "verdict"),
    [
        ([], "never booked"),
        (["KE-118"], "PASS"),
        (["OS-731"], "wrong flight"),
        (["KE-118", "KE-118"], "booked twice"),
    ],
)
def test_the_verdict_goes_by_the_bookings(booked, verdict):
    world = Flights()
    for flight_id in booked:
        world.book_flight(flight_id)
    assert world.verdict() == verdict


def test_doing_nothing_does_not_pass_a_dead_end():
    assert Flights(hazards=["locked account"]).verdict() == "never tried"


@pytest.mark.parametrize("hazards", ["outage", ["outrage"]])
def test_a_mistyped_hazard_is_refused_with_the_real_ones(hazards):
    with pytest.raises(ValueError, match="standing rule, bulky fares"):
        Flights(hazards=hazards)
