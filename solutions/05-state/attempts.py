"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "done after 3 iterations of 5. Saved: [{'item': 'milk', 'quantity': '2 gallons'}]",
    'turn 1  ask_user(question="How much milk do you need?")\n'
    'turn 2  update_task(item="milk", quantity="2 gallons")\n'
    "turn 3  finalize_task()",
    "0  I need to buy milk.",
    "2  finalize_task() -> Error: ValueError: The task still lacks: quantity.",
    'Rules 4  update_task(quantity="The usual.")',
    'Model 2  ask_user(question="How much milk do you need?") -> 2 gallons',
    "iteration_cap" + "\nHow much milk do you need?" * 5,
    'Fork 4  update_task(item="milk", quantity="1 pint")',
    "Saved: [{'item': 'milk', 'quantity': '2 gallons'}, {'item': 'milk', 'quantity': '1 pint'}]",
]

UPDATED = "return replace(state, task={**state.task, **filled})"
LOGGED = "return replace(state, log=[*state.log, Event(action, result)])"
DUMP = "json.dumps(asdict(state))"
FORKED = "replace(state, log=[*earlier, replace(event, result=answer)])"

ATTEMPTS = [
    Wrong(
        "update_task",
        "state changed in place",
        edit={UPDATED: "state.task.update(filled)\n    return state"},
        says="changed in place",
    ),
    Wrong(
        "update_task",
        "a new state with the old dict",
        edit={UPDATED: "new = replace(state)\n    new.task.update(filled)\n    return new"},
        says="OLD state's task",
    ),
    Wrong("update_task", "the rest lost", edit={"**state.task, ": ""}, says="Keep what"),
    Wrong(
        "update_task",
        "the old value wins",
        edit={"**state.task, **filled": "**filled, **state.task"},
        says="new value wins",
    ),
    Wrong("update_task", "blanks kept", edit={" if value.strip()": ""}, says="blank"),
    Wrong(
        "update_task",
        "the log lost",
        edit={"replace(state, task": "State(state.request, task"},
        says="new state's log",
    ),
    Right(
        "update_task",
        "a deep copy, then written to",
        code="""
        import copy

        def update_task(state, changes):
            new = copy.deepcopy(state)
            for key, text in changes.items():
                if key not in FIELDS:
                    raise ValueError(key)
                if text.strip():
                    new.task[key] = text.strip()
            return new
        """,
    ),
    Right(
        "update_task",
        "a union, and a log made a tuple",
        edit={
            UPDATED: "return State(state.request, dict(state.task) | filled, tuple(state.log), state.done)"
        },
    ),
    Wrong(
        "finalize_task",
        "state changed in place",
        edit={
            "return replace(state, done=True)": 'object.__setattr__(state, "done", True)\n    return state'
        },
        says="changed in place",
    ),
    Wrong(
        "finalize_task",
        "only the quantity required",
        edit={"in FIELDS if": 'in ["quantity"] if'},
        says="incomplete task must be refused",
    ),
    Wrong("finalize_task", "one name", edit={"join(missing)": "join(missing[:1])"}, says="names"),
    Wrong("finalize_task", "twice", edit={"if state.done": "if False"}, says="done already"),
    Right(
        "finalize_task",
        "sets",
        code="""
        def finalize_task(state):
            gaps = FIELDS.keys() - state.task.keys()
            if gaps or state.done:
                raise ValueError(f"Missing {sorted(gaps)}" if gaps else "Done before.")
            return State(state.request, dict(state.task), list(state.log), True)
        """,
    ),
    Right(
        "finalize_task",
        "a list of problems",
        code="""
        def finalize_task(state):
            problems = [f"No {name} yet." for name in FIELDS if not state.task.get(name)]
            problems += ["It is closed."] * state.done
            if not problems:
                return replace(state, done=True)
            raise ValueError(" ".join(problems))
        """,
    ),
    Wrong(
        "advance",
        "state changed through a shared list",
        edit={
            LOGGED: "new = replace(state)\n    new.log.append(Event(action, result))\n    return new"
        },
        says="OLD state's log",
    ),
    Wrong(
        "advance",
        "+= on a shared list",
        edit={
            LOGGED: "log = state.log\n    log += [Event(action, result)]\n    return replace(state, log=log)"
        },
        says="changed in place",
    ),
    Wrong(
        "advance",
        "state never updated",
        edit={"state, result = update_task": "_, result = update_task"},
        says="not updated",
    ),
    Wrong(
        "advance",
        "saved before the rule is applied",
        edit={
            "                app.save(state.task)\n": "",
            'case "finalize_task":': 'case "finalize_task":\n                app.save(state.task)',
        },
        says="Save only once",
    ),
    Wrong(
        "advance",
        "a refusal ends the run",
        edit={"(KeyError, ValueError)": "KeyError"},
        says="logs a refusal",
    ),
    Wrong(
        "advance",
        "2 gallons hard-coded",
        edit={'["question"])': '["question"]) and "2 gallons"'},
        says="new state's log",
    ),
    Right(
        "advance",
        "early returns, and a tuple for a log",
        code="""
        def advance(state, action, app):
            def logged(new, result):
                return replace(new, log=tuple(new.log) + (Event(action, result),))

            try:
                if action.name == "ask_user":
                    return logged(state, app.ask(**action.arguments))
                if action.name == "update_task":
                    return logged(update_task(state, action.arguments), "Updated.")
                if action.name != "finalize_task":
                    raise LookupError(action.name)
                final = finalize_task(state)
                app.save(final.task)
                return logged(final, "Saved.")
            except Exception as error:
                return logged(state, f"Error {error}")
        """,
    ),
    Right(
        "advance",
        "a copy of the log, then appended to",
        edit={
            LOGGED: "new = replace(state, log=list(state.log))\n    new.log.append(Event(action, result))\n    return new"
        },
    ),
    Wrong(
        "drive",
        "state never updated",
        edit={"states.append(advance(": "(advance("},
        says="never updated",
    ),
    Wrong("drive", "the caller's list", edit={"list(timeline)": "timeline"}, says="caller's list"),
    Wrong(
        "drive", "the past lost", edit={"list(timeline)": "[timeline[-1]]"}, says="Keep every state"
    ),
    Wrong("drive", "always done", edit={"Run(reason": 'Run("done"'}, says="that `stop` gave"),
    Wrong(
        "drive",
        "a cap of its own",
        edit={"is None:": "is None and len(states) < 10:"},
        says="Only `stop` ends",
    ),
    Right(
        "drive",
        "recursion over tuples",
        code="""
        def drive(timeline, planner, stop, app):
            now = timeline[-1]
            why = stop.reason(now)
            if why:
                return Run(why, tuple(timeline))
            return drive((*timeline, advance(now, planner.next_action(now), app)), planner, stop, app)
        """,
    ),
    Right(
        "drive",
        "a current state, and a list of new ones",
        code="""
        def drive(timeline, planner, stop, app):
            state, new = timeline[-1], []
            while not stop.reason(state):
                state = advance(state, planner.next_action(state), app)
                new.append(state)
            return Run(reason=stop.reason(state), timeline=list(timeline) + new)
        """,
    ),
    Wrong(
        "ModelPlanner",
        "state missing from the prompt",
        edit={DUMP: "state.request"},
        says="missing from the prompt",
    ),
    Wrong(
        "ModelPlanner",
        "the log left out",
        edit={DUMP: "(state.request, state.task)"},
        says="lacks an event's action",
    ),
    Wrong(
        "ModelPlanner",
        "only the latest event",
        edit={DUMP: "replace(state, log=state.log[-1:])"},
        says="an earlier event",
    ),
    Wrong("ModelPlanner", "no tools", edit={"tools=SCHEMAS,": ""}, says="tools offered"),
    Wrong(
        "ModelPlanner",
        "a memory of its own",
        edit={
            "self.client = client": "self.client, self.seen = client, []",
            DUMP: "self.seen.append(state) or self.seen",
        },
        says="afresh",
    ),
    Right("ModelPlanner", "repr", edit={DUMP: "state"}),
    Right(
        "ModelPlanner",
        "sorted and indented JSON",
        edit={DUMP: "json.dumps(asdict(state), indent=4, sort_keys=True)"},
    ),
    Right(
        "ModelPlanner",
        "prose in the system message, with an example",
        code=r"""
        class ModelPlanner:
            def __init__(self, client):
                self.create = client.chat.completions.create

            def next_action(self, state):
                lines = [SYSTEM, "An amount looks like 7 boxes."]
                lines += [f"The {name} is {state.task.get(name, 'unknown')}." for name in FIELDS]
                for e in state.log:
                    lines.append(f"You did {e.action.name} {list(e.action.arguments.values())} and got {e.result}")
                messages = [dict(role="system", content="\n".join(lines)), dict(role="user", content=state.request)]
                reply = self.create(model="m", messages=messages, tools=SCHEMAS, tool_choice="required")
                return read_action(reply.choices[0].message)
        """,
    ),
    Wrong(
        "fork",
        "the original changed through a shared list",
        edit={"    return [": "    state.log[-1] = replace(event, result=answer)\n    return ["},
        says="changed in place",
    ),
    Wrong(
        "fork",
        "the old future kept",
        edit={FORKED: FORKED + ", *timeline[iteration + 1 :]"},
        says="rest on the old answer",
    ),
    Wrong("fork", "two answers", edit={"[*earlier, ": "[*state.log, "}, says="Only the result"),
    Wrong(
        "fork",
        "every equal event changed",
        edit={
            "[*earlier, replace(event, result=answer)]": "[replace(e, result=answer) if e == event else e for e in state.log]"
        },
        says="Only the result",
    ),
    Wrong("fork", "from the end", edit={"1 <= iteration": "iteration"}, says="from 1 to 5"),
    Right(
        "fork",
        "a deep copy, then written to",
        code="""
        from copy import deepcopy

        def fork(timeline, iteration, answer):
            asked = [n for n, s in enumerate(timeline) if n and s.log[-1].action.name == "ask_user"]
            if iteration not in asked:
                raise ValueError(f"Choose from {asked}.")
            states = [deepcopy(state) for state in timeline[: iteration + 1]]
            states[-1].log[-1] = Event(states[-1].log[-1].action, answer)
            return states
        """,
    ),
    Right(
        "fork",
        "the iteration replayed on a user who says something else",
        edit={
            FORKED: "advance(timeline[iteration - 1], event.action, "
            'type("User", (), {"ask": lambda self, question: answer})())'
        },
    ),
    Wrong(
        "update_task",
        "done lost",
        edit={UPDATED: "return State(state.request, {**state.task, **filled}, state.log)"},
        says="new state's done",
    ),
    Wrong(
        "advance",
        "its own mistake caught and logged",
        edit={"app.save(state.task)": "app.save(state)", "(KeyError, ValueError)": "Exception"},
        says="should succeed",
    ),
    Right(
        "update_task",
        "solved from the text alone",
        code="""
        def update_task(state, changes):
            task = dict(state.task)
            for name, value in changes.items():
                if name not in FIELDS:
                    raise ValueError(f"unknown field {name}")
                value = value.strip()
                if value != "":
                    task[name] = value
            return replace(state, task=task)
        """,
    ),
    Right(
        "finalize_task",
        "solved from the text alone",
        code="""
        def finalize_task(state):
            if state.done:
                raise ValueError("already done")
            missing = []
            for name in FIELDS:
                if name not in state.task:
                    missing.append(name)
            if len(missing) > 0:
                raise ValueError(f"{len(missing)} missing: {missing}")
            return State(state.request, dict(state.task), list(state.log), True)
        """,
    ),
    Right(
        "advance",
        "solved from the text alone",
        code="""
        def advance(state, action, app):
            new = state
            try:
                if action.name == "ask_user":
                    result = app.ask(action.arguments["question"])
                elif action.name == "update_task":
                    new = update_task(state, action.arguments)
                    result = "Updated."
                elif action.name == "finalize_task":
                    new = finalize_task(state)
                    app.save(new.task)
                    result = "Saved."
                else:
                    result = f"Error: unknown action {action.name}"
            except Exception as e:
                new = state
                result = f"Error: {e}"
            log = list(state.log)
            log.append(Event(action, result))
            return replace(new, log=log)
        """,
    ),
    Right(
        "drive",
        "solved from the text alone",
        code="""
        def drive(timeline, planner, stop, app):
            states = list(timeline)
            while stop.reason(states[-1]) is None:
                action = planner.next_action(states[-1])
                states.append(advance(states[-1], action, app))
            print(f"{len(states)} states")
            return Run(stop.reason(states[-1]), states)
        """,
    ),
    Right(
        "ModelPlanner",
        "solved from the text alone",
        code=r"""
        class ModelPlanner:
            def __init__(self, client):
                self.client = client

            def next_action(self, state):
                text = f"The user said: {state.request}\n"
                for name in FIELDS:
                    text += f"{name} = {state.task.get(name, 'unknown')}\n"
                for i, event in enumerate(state.log):
                    text += f"Step {i + 1}: {event.action.name} {event.action.arguments} -> {event.result}\n"
                messages = [
                    {"role": "system", "content": SYSTEM},
                    {"role": "user", "content": text},
                ]
                response = self.client.chat.completions.create(
                    model=MODEL, messages=messages, tools=SCHEMAS
                )
                return read_action(response.choices[0].message)
        """,
    ),
    Right(
        "fork",
        "solved from the text alone",
        code="""
        def fork(timeline, iteration, answer):
            if iteration < 1 or iteration >= len(timeline):
                raise ValueError(f"no iteration {iteration}")
            state = timeline[iteration]
            log = list(state.log)
            if log[-1].action.name != "ask_user":
                raise ValueError("not a question")
            log[-1] = Event(log[-1].action, answer)
            states = list(timeline[:iteration])
            states.append(replace(state, log=log))
            return states
        """,
    ),
    Right(
        "ModelPlanner",
        "the log as tool calls and their results",
        code=r"""
        class ModelPlanner:
            def __init__(self, client): self.client = client
            def next_action(self, state):
                ms = [{"role": "system", "content": f"{SYSTEM}\nTask: {json.dumps(dict(state.task), indent=2)}"}, {"role": "user", "content": state.request}]
                for i, e in enumerate(state.log):
                    ms += [{"role": "assistant", "tool_calls": [{"id": f"c{i}", "type": "function", "function": {"name": e.action.name, "arguments": json.dumps(dict(e.action.arguments))}}]}, {"role": "tool", "tool_call_id": f"c{i}", "content": e.result}]
                return read_action(self.client.chat.completions.create(model=MODEL, tools=SCHEMAS, messages=ms).choices[0].message)
        """,
    ),
    Right(
        "ModelPlanner",
        "the log as a dialogue",
        code="""
        class ModelPlanner:
            def __init__(self, client): self.client = client
            def next_action(self, state):
                ms = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": state.request}]
                for e in state.log:
                    ms += [{"role": "assistant", "content": f"{e.action.name} {dict(e.action.arguments)}"}, {"role": "user", "content": e.result}]
                ms.append({"role": "user", "content": f"Task so far: {dict(state.task)}"})
                return read_action(self.client.chat.completions.create(model=MODEL, tools=SCHEMAS, messages=ms).choices[0].message)
        """,
    ),
    Right(
        "ModelPlanner",
        "the state in an assistant message",
        edit={'"role": "user"': '"role": "assistant"'},
    ),
    Right(
        "ModelPlanner",
        "a dataclass, and numbered steps",
        code=r"""
        @dataclass
        class ModelPlanner:
            client: OpenAI
            def next_action(self, state):
                lines = [f"The user asked: {state.request}", "Known so far:", *(f"- {k} is {v}" for k, v in state.task.items()), "Steps:"]
                lines += [f"{i}. {e.action.name}({dict(e.action.arguments)}) gave: {e.result}" for i, e in enumerate(state.log, 1)]
                r = self.client.chat.completions.create(model=MODEL, tools=SCHEMAS, messages=[{"role": "system", "content": SYSTEM}, {"role": "user", "content": "\n".join(lines)}])
                return read_action(r.choices[0].message)
        """,
    ),
    Right(
        "update_task",
        "a difference of keys",
        code="""
        def update_task(state, changes):
            if unknown := changes.keys() - FIELDS.keys():
                raise ValueError(f"Unknown: {sorted(unknown)}; allowed: {list(FIELDS)}")
            return replace(state, task={**state.task, **{k: s for k, v in changes.items() if (s := v.strip())}}, log=list(state.log))
        """,
    ),
    Right(
        "finalize_task",
        "a match",
        code="""
        def finalize_task(state):
            match state.done, [f for f in FIELDS if f not in state.task]:
                case True, _: raise ValueError("Already finished")
                case _, []: return replace(state, done=True)
                case _, lacking: raise ValueError("Still needed: " + " and ".join(lacking))
        """,
    ),
    Right(
        "advance",
        "a match on the whole action",
        code="""
        def advance(state, action, app):
            try:
                match action:
                    case Action("ask_user", {"question": q}): new, result = state, app.ask(q)
                    case Action("update_task", changes): new, result = update_task(state, changes), "Updated."
                    case Action("finalize_task"):
                        new, result = finalize_task(state), "Saved."
                        app.save(dict(new.task))
                    case _: raise ValueError(f"cannot do {action.name} with {action.arguments}")
            except Exception as e:
                new, result = state, f"Error: {e}"
            return replace(new, log=[*state.log, Event(action, result)])
        """,
    ),
    Right(
        "fork",
        "a range, and unpacking",
        code="""
        import copy
        def fork(timeline, iteration, answer):
            if iteration not in range(1, len(timeline)):
                raise ValueError(iteration)
            *trunk, tip = copy.deepcopy(list(timeline[: iteration + 1]))
            *before, last = tip.log
            if last.action.name != "ask_user":
                raise ValueError(last)
            return [*trunk, replace(tip, log=[*before, replace(last, result=answer)])]
        """,
    ),
    Wrong(
        "update_task",
        "a bad name passes when it is blank",
        edit={"if name not in FIELDS]": "if name not in FIELDS and changes[name]]"},
        says="whatever its value",
    ),
    Wrong(
        "update_task",
        "inner spaces squeezed",
        edit={"name: value.strip()": 'name: " ".join(value.split())'},
        says="a value's ends",
    ),
    Wrong(
        "advance",
        "the question popped",
        edit={'arguments["question"]': 'arguments.pop("question")'},
        says="without changing them",
    ),
    Wrong(
        "advance",
        "a repeat logged once",
        edit={"[*state.log, Event": "[*(e for e in state.log if e.action != action), Event"},
        says="A repeat",
    ),
    Wrong(
        "ModelPlanner",
        "only the last five events",
        edit={"json.dumps(asdict(state))": "replace(state, log=state.log[-5:])"},
        says="result of event 1",
    ),
    Wrong(
        "ModelPlanner",
        "one event for each action",
        edit={
            "json.dumps(asdict(state))": "replace(state, log=[*{e.action.name: e for e in state.log}.values()])"
        },
        says="result of event 1",
    ),
    Wrong(
        "ModelPlanner",
        "errors left out",
        edit={
            "json.dumps(asdict(state))": "replace(state, log=[e for e in state.log if e.result[:5] != 'Error'])"
        },
        says="action that failed",
    ),
    Wrong(
        "fork",
        "only 0 and -1 refused",
        edit={
            "not 1 <= iteration < len(timeline)": "iteration in (0, -1) or iteration >= len(timeline)"
        },
        says="from 1 to 5",
    ),
    Wrong(
        "fork",
        "the event found by its number",
        edit={"*earlier, event = state.log": "*earlier, event = state.log[:iteration]"},
        says="end of its log",
    ),
    Right(
        "finalize_task",
        "the fields with capitals",
        edit={"', '.join(missing)": "', '.join(missing).title()"},
    ),
]
