"""Run by each kernel that `looplab start` opens: advice on errors raised outside any check.

It works before the lab's first cell has run, which is when it is most needed.
"""


def _advise_on_stumbles() -> None:
    from IPython.core.getipython import get_ipython

    advice = {
        NameError: "If an earlier cell defines that name, choose Run > Run All Above Selected "
        "Cell. A new kernel has run nothing yet, whatever outputs you can see.",
        NotImplementedError: "This cell uses an exercise that is not written yet. Finish the "
        "exercise, run its cell, then come back.",
    }

    def advise(result: object) -> None:
        if sentence := advice.get(type(getattr(result, "error_in_exec", None))):
            print(sentence)

    if shell := get_ipython():
        shell.events.register("post_run_cell", advise)


if "get_ipython" in globals():  # a plain `python` in a terminal runs this file too
    _advise_on_stumbles()
del _advise_on_stumbles
