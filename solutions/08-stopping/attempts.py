"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "Killed after 400 calls in 5 simulated minutes.",
    "With a cap: 3 calls",
    "Stop(reason='goal_met', detail='') {'kettle': 24, 'toaster': 31, 'whisk': 6}",
    "no_progress: 3 turns",
    "none: goal_met on turn 4",
    "changed page: no_progress on turn 3",
    "busy server: goal_met on turn 6",
    "slow export: goal_met on turn 8",
    "redirect loop: no_progress on turn 4",
    "endless pages: stalled on turn 7",
    "distraction: goal_met on turn 7",
    "banned: fatal_error on turn 1",
    "captcha: handed_over on turn 2",
    "Nothing changed in 4 turns.",
]

ATTEMPTS = [
    Wrong("turn_cap", "one turn too many", edit={">= turns": "> turns"}, says="on turn 3"),
    Wrong("turn_cap", "an exact budget", edit={">= tokens": "== tokens"}, says="past it"),
    Wrong(
        "turn_cap",
        "calls counted",
        edit={"len(run.turns)": "sum(map(len, run.turns))"},
        says="not calls",
    ),
    Wrong(
        "turn_cap",
        "one reason for all",
        edit={'Stop("time_limit"': 'Stop("turn_cap"'},
        says='"time_limit"',
    ),
    Right(
        "turn_cap",
        "one helper for all three",
        code="""
        def limit(reason, measure):
            def make(most):
                return lambda run: None if measure(run) < most else Stop(reason)
            return make

        turn_cap = limit("turn_cap", lambda run: len(run.turns))
        time_limit = limit("time_limit", lambda run: run.seconds)
        token_budget = limit("token_budget", lambda run: run.tokens)
        """,
    ),
    Right(
        "turn_cap",
        "callable objects",
        code="""
        class turn_cap:
            def __init__(self, most):
                self.most = most
            def used(self, run):
                return len(run.turns)
            def __call__(self, run):
                if self.used(run) >= self.most:
                    return Stop(type(self).__name__, f"{self.used(run)} of {self.most}")

        class time_limit(turn_cap):
            def used(self, run):
                return run.seconds

        class token_budget(turn_cap):
            def used(self, run):
                return run.tokens
        """,
    ),
    Wrong(
        "first_of",
        "a nudge hides a brake",
        edit={"isinstance(decision, Stop)": "decision"},
        says="hides a brake",
    ),
    Wrong(
        "first_of",
        "the last nudge",
        edit={"nudge or decision": "decision or nudge"},
        says="first nudge",
    ),
    Wrong(
        "first_of", "asked twice", edit={"return decision": "return condition(run)"}, says="twice"
    ),
    Wrong(
        "first_of",
        "the last stop",
        edit={"in conditions": "in conditions[::-1]"},
        says="earlier condition wins",
    ),
    Right(
        "first_of",
        "asks all, then sorts",
        code="""
        def first_of(*conditions):
            def decide(run):
                said = [d for c in conditions if (d := c(run))]
                return min(said, key=lambda d: isinstance(d, Nudge), default=None)
            return decide
        """,
    ),
    Right(
        "first_of",
        "recursion",
        code="""
        def first_of(*conditions):
            def decide(run):
                if not conditions:
                    return None
                head = conditions[0](run)
                if isinstance(head, Stop):
                    return head
                rest = first_of(*conditions[1:])(run)
                return rest if isinstance(rest, Stop) or head is None else head
            return decide
        """,
    ),
    Wrong(
        "run_until",
        "silence taken for success",
        edit={
            "        messages += [": '        if not calls and not decision:\n            return Stop("answered"), run\n        messages += ['
        },
        says="has not succeeded",
    ),
    Wrong(
        "run_until",
        "only the last turn's tokens",
        edit={"run.tokens + ": ""},
        says="over all the turns",
    ),
    Wrong(
        "run_until",
        "the clock taken to start at zero",
        edit={"clock() - started": "clock()"},
        says="subtract",
    ),
    Wrong(
        "run_until",
        "no nudge for a busy agent",
        edit={"decision or not calls": "not calls"},
        says="add the nudge",
    ),
    Wrong(
        "run_until",
        "text beside calls as the answer",
        edit={'None if calls else message.content or ""': "message.content"},
        says="Text beside a call",
    ),
    Wrong("run_until", "a cut-off call run", edit={"[] if cut_off else ": ""}, says="ran a call"),
    Right(
        "run_until",
        "lists, dispatch and match",
        code="""
        def run_until(client, tools, task, condition, clock=time.monotonic, system=SYSTEM):
            log = [dict(role="developer", content=system), dict(role="user", content=task)]
            turns, tokens, start = [], 0, clock()
            while True:
                r = client.chat.completions.create(model=MODEL, messages=log, tools=[*map(schema_for, tools.values())])
                tokens += r.usage.prompt_tokens + r.usage.completion_tokens
                m = r.choices[0].message
                turns.append([])
                if r.choices[0].finish_reason == "length":
                    return Stop("cut_off", "Too long."), RunSoFar(turns, tokens, clock() - start)
                log.append(m)
                for c in m.tool_calls or ():
                    text = dispatch(tools, c.function.name, c.function.arguments)
                    turns[-1].append(ToolUse(c.function.name, c.function.arguments, text))
                    log.append(dict(role="tool", tool_call_id=c.id, content=text))
                run = RunSoFar(turns, tokens, clock() - start, None if m.tool_calls else m.content or "")
                match condition(run):
                    case Stop() as stop:
                        return stop, run
                    case Nudge(text):
                        log.append(dict(role="user", content=text))
                    case None if not m.tool_calls:
                        log.append(dict(role="user", content=CARRY_ON))
        """,
    ),
    Right(
        "run_until",
        "dumped replies",
        edit={
            'message if calls else {"role": "assistant", "content": answer}': "message.model_dump()"
        },
    ),
    Wrong(
        "goal_check",
        "the model believed",
        edit={"if left is None": "if left is None or run.answer"},
        says="Believe the world",
    ),
    Wrong(
        "goal_check",
        "silence ignored",
        edit={"run.answer is not None": "run.answer"},
        says="not None",
    ),
    Wrong(
        "goal_check",
        "silence taken for success",
        edit={"if left is None": 'if left is None or run.answer == ""'},
        says="empty reply",
    ),
    Wrong(
        "goal_check",
        "drift ignored",
        edit={" or len(run.turns) % remind_every == 0": ""},
        says="reminder is due",
    ),
    Wrong("goal_check", "a nudge that says nothing", edit={" {left}": ""}, says="should include"),
    Right(
        "goal_check",
        "reads the turn, not the answer",
        edit={"run.answer is not None": "not run.turns[-1]"},
    ),
    Right(
        "goal_check",
        "one expression",
        code="""
        def goal_check(missing, remind_every=4):
            return lambda run: (
                Stop("goal_met", "Done.") if not missing()
                else None if run.turns[-1] and len(run.turns) % remind_every
                else Nudge(missing())
            )
        """,
    ),
    Wrong(
        "no_progress",
        "a poll that makes progress killed",
        edit={"json.loads(use.arguments), use.result": "json.loads(use.arguments)"},
        says="that is progress",
    ),
    Wrong(
        "no_progress", "an A-B-A-B cycle missed", edit={", (2, 2), (3, 2)": ""}, says="short cycle"
    ),
    Wrong(
        "no_progress",
        "argument order hides a repeat",
        edit={"json.loads(use.arguments)": "use.arguments"},
        says="once they are parsed",
    ),
    Wrong(
        "no_progress", "one retry called stuck", edit={"(1, 3)": "(1, 2)"}, says="Twice is a retry"
    ),
    Wrong(
        "no_progress",
        "broken arguments crash it",
        edit={"except ValueError": "except KeyError"},
        says="JSONDecodeError",
    ),
    Wrong(
        "no_progress",
        "state compared with itself",
        edit={"now = copy.deepcopy(state())": "now = state()"},
        says="deep copy",
    ),
    Wrong(
        "no_progress",
        "the count never reset",
        edit={"before else 0": "before else idle"},
        says="resets the count",
    ),
    Right(
        "no_progress",
        "a regular expression, and a list of snapshots",
        code=r"""
        import re

        def no_progress(run):
            def tidy(text):
                try:
                    return json.dumps(json.loads(text), sort_keys=True)
                except json.JSONDecodeError:
                    return text
            keys = [[(u.name, tidy(u.arguments), u.result) for u in turn] for turn in run.turns]
            word = "".join(chr(65 + keys.index(key)) for key in keys)
            if re.search(r"(.)\1\1$|(.{2,3})\2$", word):
                return Stop("no_progress")

        def stalled(state, patience=6):
            seen = [repr(state())]
            def decide(run):
                seen.append(repr(state()))
                if len(seen) > patience and len(set(seen[-patience - 1:])) == 1:
                    return Stop("stalled")
            return decide
        """,
    ),
    Right(
        "no_progress",
        "compares each turn with an earlier one",
        edit={
            "turns[-length * times :] == turns[-length:] * times": "len(turns) >= length * times and all(turns[-i] == turns[-i - length] for i in range(1, length * (times - 1) + 1))"
        },
    ),
    Wrong(
        "fatal_error",
        "a recoverable error treated as fatal",
        edit={'f"Error in {use.name}: {kind}: "': '"Error"'},
        says="kinds that are listed",
    ),
    Wrong(
        "fatal_error",
        "a mention counted",
        edit={'use.result.startswith(f"Error in {use.name}: {kind}: ")': "kind in use.result"},
        says="from its start",
    ),
    Wrong(
        "fatal_error", "only the first kind", edit={"in kinds)": "in kinds[:1])"}, says="every kind"
    ),
    Wrong(
        "fatal_error",
        "a failed hand-over counted",
        edit={' and not use.result.startswith("Error")': ""},
        says="reached nobody",
    ),
    Right(
        "fatal_error",
        "splits the result",
        edit={
            'any(use.result.startswith(f"Error in {use.name}: {kind}: ") for kind in kinds)': 'use.result.startswith("Error in ") and use.result.split(": ")[1] in kinds'
        },
    ),
    Right(
        "fatal_error",
        "collects every match",
        code="""
        def fatal_error(*kinds):
            def decide(run):
                bad = [u.result for u in run.turns[-1] for k in kinds if u.result.find(f"Error in {u.name}: {k}:") == 0]
                return Stop("fatal_error", "Gave up. " + " ".join(bad)) if bad else None
            return decide

        def hand_over(tool):
            def decide(run):
                asked = [u.arguments for u in run.turns[-1] if u.name == tool and u.result[:5] != "Error"]
                return Stop("handed_over", "Asked: " + " ".join(asked)) if asked else None
            return decide
        """,
    ),
    Wrong(
        "run_until",
        "no text passed on as None",
        edit={'message.content or ""': "message.content"},
        says="would mean that the reply had calls",
    ),
    Wrong(
        "run_until",
        "a cut-off reply taken to be free",
        edit={"if response.usage else": "if not cut_off else"},
        says="still paid for",
    ),
    Wrong(
        "fatal_error",
        "the kind read from any result",
        edit={
            'use.result.startswith(f"Error in {use.name}: {kind}: ")': 'use.result.split(": ")[1:2] == [kind]'
        },
        says="whole opening",
    ),
    Right(
        "turn_cap",
        "solved from the text alone",
        code="""
        class Limit:
            def __init__(self, reason, limit):
                self.reason = reason
                self.limit = limit

            def __call__(self, run):
                used = {"turn_cap": len(run.turns), "time_limit": run.seconds, "token_budget": run.tokens}
                if used[self.reason] < self.limit:
                    return None
                return Stop(self.reason)

        def turn_cap(turns):
            return Limit("turn_cap", turns)

        def time_limit(seconds):
            return Limit("time_limit", seconds)

        def token_budget(tokens):
            return Limit("token_budget", tokens)
        """,
    ),
    Right(
        "first_of",
        "solved from the text alone",
        code="""
        class FirstOf:
            def __init__(self, conditions):
                self.conditions = list(conditions)

            def __call__(self, run):
                verdicts = []
                for condition in self.conditions:
                    verdicts.append(condition(run))
                for kind in (Stop, Nudge):
                    for verdict in verdicts:
                        if isinstance(verdict, kind):
                            return verdict
                return None

        def first_of(*conditions):
            return FirstOf(conditions)
        """,
    ),
    Right(
        "run_until",
        "solved from the text alone",
        code="""
        def run_until(client, tools, task, condition, clock=time.monotonic, system=SYSTEM):
            began = clock()
            schemas = []
            for name in tools:
                schemas.append(schema_for(tools[name]))
            messages = [{"role": "system", "content": system}, {"role": "user", "content": task}]
            turns = []
            tokens = 0
            while True:
                response = client.chat.completions.create(model=MODEL, messages=messages, tools=schemas)
                tokens += response.usage.total_tokens
                reply = response.choices[0].message
                if response.choices[0].finish_reason == "length":
                    turns.append(())
                    return Stop("cut_off"), RunSoFar(tuple(turns), tokens, clock() - began)
                messages.append(reply)
                uses = []
                answer = None
                if reply.tool_calls:
                    for call in reply.tool_calls:
                        result = answer_calls(tools, [call])[0]
                        messages.append(result)
                        uses.append(ToolUse(call.function.name, call.function.arguments, result["content"]))
                else:
                    answer = reply.content or ""
                turns.append(tuple(uses))
                run = RunSoFar(tuple(turns), tokens, clock() - began, answer)
                verdict = condition(run)
                if isinstance(verdict, Stop):
                    return verdict, run
                if isinstance(verdict, Nudge):
                    messages.append({"role": "user", "content": verdict.text})
                elif len(uses) == 0:
                    messages.append({"role": "user", "content": CARRY_ON})
        """,
    ),
    Right(
        "goal_check",
        "solved from the text alone",
        code="""
        class GoalCheck:
            def __init__(self, missing, every):
                self.missing = missing
                self.every = every

            def __call__(self, run):
                left = self.missing()
                if left is None:
                    return Stop("goal_met")
                if len(run.turns[-1]) == 0 or len(run.turns) % self.every == 0:
                    return Nudge(left)
                return None

        def goal_check(missing, remind_every=4):
            return GoalCheck(missing, remind_every)
        """,
    ),
    Right(
        "no_progress",
        "solved from the text alone",
        code="""
        def comparable(turn):
            calls = []
            for use in turn:
                try:
                    arguments = ("json", json.loads(use.arguments))
                except ValueError:
                    arguments = ("text", use.arguments)
                calls.append((use.name, arguments, use.result))
            return calls

        def no_progress(run):
            for period, span in ((1, 3), (2, 4), (3, 6)):
                if len(run.turns) < span:
                    continue
                tail = run.turns[-span:]
                repeats = True
                for index in range(period, span):
                    if comparable(tail[index]) != comparable(tail[index - period]):
                        repeats = False
                if repeats:
                    return Stop("no_progress")
            return None

        class Stalled:
            def __init__(self, state, patience):
                self.state = state
                self.patience = patience
                self.seen = [copy.deepcopy(state())]

            def __call__(self, run):
                self.seen.append(copy.deepcopy(self.state()))
                if len(self.seen) <= self.patience:
                    return None
                for earlier in self.seen[-self.patience - 1 :]:
                    if earlier != self.seen[-1]:
                        return None
                return Stop("stalled")

        def stalled(state, patience=6):
            return Stalled(state, patience)
        """,
    ),
    Right(
        "fatal_error",
        "solved from the text alone",
        code="""
        class FatalError:
            def __init__(self, kinds):
                self.kinds = kinds

            def __call__(self, run):
                for use in run.turns[-1]:
                    parts = use.result.split(": ", 2)
                    if len(parts) == 3 and parts[0].startswith("Error in ") and parts[1] in self.kinds:
                        return Stop("fatal_error", use.result)
                return None

        class HandOver:
            def __init__(self, tool):
                self.tool = tool

            def __call__(self, run):
                for use in run.turns[-1]:
                    if use.name == self.tool and not use.result.startswith("Error"):
                        return Stop("handed_over", use.arguments)
                return None

        def fatal_error(*kinds):
            return FatalError(kinds)

        def hand_over(tool):
            return HandOver(tool)
        """,
    ),
    Right(
        "turn_cap",
        "a frozen dataclass",
        code="""
        @dataclass(frozen=True)
        class _Limit:
            reason: str
            read: Callable
            most: float
            def __call__(self, run):
                return Stop(self.reason) if self.read(run) >= self.most else None
        def turn_cap(turns): return _Limit("turn_cap", lambda r: len(r.turns), turns)
        def time_limit(seconds): return _Limit("time_limit", lambda r: r.seconds, seconds)
        def token_budget(tokens): return _Limit("token_budget", lambda r: r.tokens, tokens)
        """,
    ),
    Right(
        "run_until",
        "replace, and match",
        code="""
        from dataclasses import replace
        def run_until(client, tools, task, condition, clock=time.monotonic, system=SYSTEM):
            t0, run = clock(), RunSoFar(())
            ms = [{"role": "system", "content": system}, {"role": "user", "content": task}]
            while True:
                r = client.chat.completions.create(model=MODEL, messages=ms, tools=[schema_for(t) for t in tools.values()])
                c = r.choices[0]
                cut = c.finish_reason == "length"
                calls = [] if cut else c.message.tool_calls or []
                results = answer_calls(tools, calls)
                uses = tuple(ToolUse(k.function.name, k.function.arguments, x["content"]) for k, x in zip(calls, results))
                run = replace(run, turns=(*run.turns, uses), tokens=run.tokens + r.usage.total_tokens, seconds=clock() - t0, answer=None if calls else c.message.content or "")
                if cut:
                    return Stop("cut_off"), run
                ms += [c.message if calls else {"role": "assistant", "content": run.answer}, *results]
                match condition(run):
                    case Stop() as s: return s, run
                    case Nudge(text): ms.append({"role": "user", "content": text})
                    case None if not calls: ms.append({"role": "user", "content": CARRY_ON})
        """,
    ),
    Right(
        "goal_check",
        "a match",
        code="""
        def goal_check(missing, remind_every=4):
            def decide(run):
                match missing():
                    case None: return Stop("goal_met")
                    case left if run.turns[-1] == () or not len(run.turns) % remind_every: return Nudge(f"Still to do: {left}")
            return decide
        """,
    ),
    Right(
        "no_progress",
        "tagged arguments, and stalled as a class",
        code="""
        def _canon(text):
            try: return "json", json.loads(text)
            except ValueError: return "text", text
        def no_progress(run):
            ts = [[(u.name, _canon(u.arguments), u.result) for u in t] for t in run.turns[-6:]]
            for period, times in ((1, 3), (2, 2), (3, 2)):
                if len(ts) >= period * times and ts[-period * times:] == ts[-period:] * times:
                    return Stop("no_progress")
        class stalled:
            def __init__(self, state, patience=6):
                self.state, self.patience, self.last, self.n = state, patience, copy.deepcopy(state()), 0
            def __call__(self, run):
                now = copy.deepcopy(self.state())
                self.n = self.n + 1 if now == self.last else 0
                self.last = now
                return Stop("stalled") if self.n >= self.patience else None
        """,
    ),
    Right(
        "fatal_error",
        "one helper for both",
        code="""
        def _latest(reason, test, show):
            return lambda run: next((Stop(reason, show(u)) for u in run.turns[-1] if test(u)), None)
        def fatal_error(*kinds):
            return _latest("fatal_error", lambda u: u.result.startswith(tuple(f"Error in {u.name}: {k}: " for k in kinds)), lambda u: f"Gave up: {u.result}")
        def hand_over(tool):
            return _latest("handed_over", lambda u: u.name == tool and not u.result.startswith("Error"), lambda u: f"{u.name}({u.arguments})")
        """,
    ),
    Wrong(
        "turn_cap",
        "whole seconds",
        edit={"run.seconds >=": "int(run.seconds) >="},
        says="no rounding",
    ),
    Wrong(
        "turn_cap", "0 taken for no limit", edit={">= tokens": ">= tokens > 0"}, says="limit of 0"
    ),
    Wrong(
        "turn_cap",
        "no brake after an answer",
        edit={">= turns": ">= turns and not run.answer"},
        says="must still hold",
    ),
    Wrong(
        "run_until",
        "the text beside calls lost",
        edit={"[message if": '[{"role": "assistant", "tool_calls": calls} if'},
        says="whole reply",
    ),
    Wrong(
        "run_until",
        "an empty reply dropped",
        edit={"*results]": "*results] if calls or answer else []"},
        says="Keep an empty reply",
    ),
    Wrong(
        "run_until",
        "results paired by name",
        edit={
            'result["content"])': '{c.function.name: r["content"] for c, r in zip(calls, results)}[call.function.name])'
        },
        says="by position",
    ),
    Wrong(
        "goal_check",
        "a count of its own",
        edit={
            "    def decide(": "    asked = []\n\n    def decide(",
            "        left = missing()": "        left = missing()\n        asked.append(run)",
            "len(run.turns) %": "len(asked) %",
        },
        says="other runs",
    ),
    Wrong(
        "no_progress",
        "a turn as a set of calls",
        edit={
            "[key(use) for use in turn]": "[key(use) for n, use in enumerate(turn) if use not in turn[:n]]"
        },
        says="numbers of calls",
    ),
    Wrong(
        "no_progress",
        "stalled speaks only once",
        edit={">= patience": "== patience"},
        says="stays so",
    ),
    Wrong(
        "no_progress",
        "any earlier state taken for no change",
        edit={
            "before, idle = copy.deepcopy(state()), 0": "before, idle = [copy.deepcopy(state())], 0",
            "now == before": "now in before",
            "before = now": "before.append(now)",
        },
        says="just before it",
    ),
    Wrong(
        "fatal_error",
        "only an exception fails a hand-over",
        edit={'startswith("Error")': 'startswith("Error in")'},
        says="reached nobody",
    ),
    Wrong(
        "no_progress",
        "another default",
        edit={"patience: int = 6": "patience: int = 5"},
        says="default `patience`",
    ),
    Wrong(
        "fatal_error",
        "the kind anywhere in an error",
        edit={
            'startswith(f"Error in {use.name}: {kind}: ")': 'startswith("Error") and f": {kind}: " in use.result'
        },
        says="whole opening",
    ),
]
