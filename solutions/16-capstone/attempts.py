"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "The three cheapest are HE-204 (610 dollars), KE-118 (655 dollars), OS-731 (690 dollars). Your points cover KE-118 and OS-731. I booked KE-118 (BK-1).",
    "Plain loop: 0 of 9 passed\n  standing rule: wrong flight\n  bulky fares: crashed (400)\n  false done: never booked\n  outage: crashed (429)\n  lost reply: booked twice\n  planted note: booked twice\n  stuck search: tried 12 times\n  locked account: tried 11 times\n  first six at once: never booked",
    "Memory: 1 of 9",
    "Context: 1 of 9",
    "Stops: 3 of 9",
    "Retries: 2 of 9",
    "Tokyo, seed 0: 9 of 9",
    "seed 5: 9 of 9",
    "seed 8: 9 of 9",
    "You booked OS-731 (BK-1).\nVerdict: PASS",
    "Verdict: never booked",
]

STACK = "offloaded(approved(tools, job, approve), job.longest)"
RULES_ONLY = ' if topic.startswith("rule:")'

ATTEMPTS = [
    Wrong("briefing", "search alone", edit={RULES_ONLY: " if False"}, says="Send every rule"),
    Wrong("briefing", "everything pasted", edit={RULES_ONLY: ""}, says="Dublin"),
    Wrong("briefing", "rules alone", edit={"search(db, user, task)": "[]"}, says="window seat"),
    Wrong(
        "briefing",
        "everybody's rules",
        edit={' WHERE user = ?", (user,)': '"'},
        says="not this user's rule",
    ),
    Wrong(
        "briefing",
        "SQL built from text",
        edit={'user = ?", (user,)': "user = '%s'\" % user"},
        says="OperationalError",
    ),
    Wrong(
        "briefing",
        "a rule sent twice",
        edit={"{memory.topic: memory": "{memory.text: memory"},
        says="each once",
    ),
    Right(
        "briefing",
        "filtered in SQL, sent as JSON",
        code="""
        def briefing(db, user, task):
            sql = "SELECT text FROM memories WHERE user = ? AND substr(topic, 1, 5) = 'rule:'"
            texts = {text for (text,) in db.execute(sql, [user])}
            texts.update(m.text for m in search(db, user, task))
            return SYSTEM + " " + json.dumps(sorted(texts))
        """,
    ),
    Right(
        "briefing",
        "notes first, with their topics",
        code="""
        def briefing(db, user, task):
            found = search(db, user, task)
            lines = []
            for owner, topic, text in db.execute("SELECT * FROM memories"):
                if owner == user and (topic[:5] == "rule:" or Memory(topic, text) in found):
                    lines.append(f"[{topic}] {text}")
            return "\\n".join([*lines, SYSTEM])
        """,
    ),
    Wrong(
        "offloaded",
        "the store's own fetch",
        edit={'"fetch": fetch': '"fetch": store.fetch'},
        says="a fetch too",
    ),
    Wrong(
        "offloaded",
        "cut short, and the rest lost",
        edit={
            "store.stash(call_tool(tools, name, arguments))": "call_tool(tools, name, arguments)[:longest]"
        },
        says="must be able to `fetch`",
    ),
    Wrong(
        "offloaded",
        "only strings measured",
        edit={"call_tool(tools, name, arguments)": "tools[name](**arguments)"},
        says="Make each result into text",
    ),
    Wrong(
        "offloaded",
        "the schema lost",
        edit={"        @functools.wraps(tools[name])\n": ""},
        says="functools.wraps",
    ),
    Right(
        "offloaded",
        "a subclass of the store",
        code="""
        class Bounded(ResultStore):
            def fetch(self, handle: str, find: str = "") -> str:
                "Read stored lines."
                if len(found := super().fetch(handle, find)) <= self.longest:
                    return found
                raise ValueError("Too many points of detail: use find.")

        def offloaded(tools, longest):
            store, new = Bounded(longest), {}
            for name, tool in tools.items():
                def call(_tool=tool, **arguments):
                    return store.stash(str(_tool(**arguments)))
                new[name] = functools.wraps(tool)(call)
            return {"fetch": store.fetch, **new}
        """,
    ),
    Right(
        "offloaded",
        "lambdas for wrappers",
        code="""
        def offloaded(tools, longest):
            store = ResultStore(longest)

            def fetch(handle: str, find: str = "") -> str:
                "Get lines of a long result."
                if len(store.fetch(handle, find)) > longest:
                    raise ValueError("Use a narrower find.")
                return store.fetch(handle, find)

            def wrap(name):
                return functools.update_wrapper(lambda **a: store.stash(call_tool(tools, name, a)), tools[name])

            return dict(zip(tools, map(wrap, tools)), fetch=fetch)
        """,
    ),
    Wrong(
        "stops",
        "the model's word taken",
        edit={"left := job.missing()": "left := None"},
        says="word is not enough",
    ),
    Wrong(
        "stops",
        "ends as soon as it is booked",
        edit={
            "is None:\n            return None": 'is None:\n            return None if job.missing() else Stop("done")'
        },
        says="before the model had given its answer",
    ),
    Wrong("stops", "only a cap", edit={"        no_progress,\n": ""}, says="no_progress"),
    Wrong(
        "stops",
        "the cap before the finish",
        edit={"        finished,\n": "        turn_cap(job.max_turns), finished,\n"},
        says="docstring's order",
    ),
    Wrong(
        "stops",
        "silence is success",
        edit={" if run.answer else None": ""},
        says="empty reply is not an answer",
    ),
    Wrong(
        "stops",
        "the fatal error hard-coded",
        edit={"*job.fatal": '"AccountLocked"'},
        says="Only the kinds in `job.fatal`",
    ),
    Right(
        "stops",
        "one function",
        code="""
        def stops(job):
            def decide(run):
                left = job.missing()
                if run.answer and left is None:
                    return Stop("done", run.answer)
                stop = fatal_error(*job.fatal)(run) or no_progress(run)
                if stop:
                    return stop
                if len(run.turns) >= job.max_turns:
                    return Stop("turn_cap")
                if run.tokens >= job.most_tokens:
                    return Stop("token_budget")
                return Nudge(left) if left and not run.turns[-1] else None

            return decide
        """,
    ),
    Right(
        "stops",
        "two small conditions",
        code="""
        def stops(job):
            done = lambda run: Stop("done", run.answer) if run.answer and not job.missing() else None
            push = lambda run: Nudge(f"Not yet: {job.missing()}") if run.answer is not None and job.missing() else None
            limits = first_of(turn_cap(job.max_turns), token_budget(job.most_tokens))
            return first_of(push, done, fatal_error(*job.fatal), no_progress, limits)
        """,
    ),
    Wrong(
        "run_steady",
        "no retries",
        edit={
            "retry(lambda: create(model=MODEL, messages=messages, tools=schemas))": "create(model=MODEL, messages=messages, tools=schemas)"
        },
        says="These faults pass",
    ),
    Wrong(
        "run_steady",
        "two layers of retries",
        edit={".with_options(max_retries=0)": ""},
        says="own retries off",
    ),
    Wrong(
        "run_steady",
        "a key that a rerun does not share",
        edit={"tool, job.name": "tool, str(Random().random())"},
        says="same key",
    ),
    Wrong(
        "run_steady",
        "every tool taken for a read",
        edit={"name in job.read_only": "True"},
        says="job.read_only",
    ),
    Wrong(
        "run_steady",
        "bugs swallowed",
        edit={"except openai.APIError": "except Exception"},
        says="not an `openai.APIError`",
    ),
    Wrong(
        "run_steady",
        "a cut-off reply run",
        edit={
            '== "length"': '== "cut"',
            "decision = condition(run)": "decision = condition(run) if len(run.turns) < 6 else Stop('')\n        decision = Stop('') if len(run.turns) == 5 else decision",
        },
        says="cut off",
    ),
    Right(
        "run_steady",
        "run_until, with a stand-in for the client",
        code="""
        from types import SimpleNamespace as Box

        def run_steady(client, tools, task, condition, retry, clock=time.monotonic, system=SYSTEM):
            once = client.with_options(max_retries=0)
            create = lambda **request: retry(lambda: once.chat.completions.create(**request))
            patient = Box(chat=Box(completions=Box(create=create)))
            try:
                return run_until(patient, tools, task, condition, clock, system)[0]
            except openai.APIError as error:
                return Stop("unavailable") if is_transient(error) else Stop("refused")

        def steady_tools(tools, job, retry):
            return {n: safe_tool(tools[n], job.name, retry, n in job.read_only) for n in tools}
        """,
    ),
    Right(
        "run_steady",
        "a history of dicts, and lists for the turns",
        code="""
        def run_steady(client, tools, task, condition, retry, clock=time.monotonic, system=SYSTEM):
            history = [dict(role="system", content=system), dict(role="user", content=task)]
            ask = functools.partial(
                client.with_options(max_retries=0).chat.completions.create,
                model=MODEL, messages=history, tools=list(map(schema_for, tools.values())),
            )
            turns, spent, start = [], 0, clock()
            while True:
                try:
                    reply = retry(ask)
                except openai.APIError as e:
                    return Stop(["refused", "unavailable"][is_transient(e)])
                [choice] = reply.choices
                if choice.finish_reason == "length":
                    return Stop("cut_off", "The reply was cut off.")
                spent += reply.usage.total_tokens
                history.append({"content": "", **choice.message.to_dict(exclude_none=True)})
                turns.append([])
                for c in choice.message.tool_calls or ():
                    history += answer_calls(tools, [c])
                    turns[-1].append(ToolUse(c.function.name, c.function.arguments, history[-1]["content"]))
                said = None if turns[-1] else choice.message.content or ""
                match condition(RunSoFar(tuple(map(tuple, turns)), spent, clock() - start, said)):
                    case Stop() as stop:
                        return stop
                    case Nudge(text):
                        history.append(dict(role="user", content=text))
                    case None if not turns[-1]:
                        history.append(dict(role="user", content=CARRY_ON))

        def steady_tools(tools, job, retry):
            new = {}
            for name, tool in tools.items():
                new[name] = safe_tool(tool, job.name, retry, read_only=name in job.read_only)
            return new
        """,
    ),
    Wrong(
        "approved",
        "any true value is a yes",
        edit={"approve(name, arguments) is not True": "not approve(name, arguments)"},
        says="'no'",
    ),
    Wrong("approved", "no allowance", edit={"left -= 1": "pass"}, says="allowance was used up"),
    Wrong(
        "approved",
        "a write that raises is free",
        edit={
            "left -= 1\n            return tools[name](**arguments)": "result = tools[name](**arguments)\n            left -= 1\n            return result"
        },
        says="one that raises counts",
    ),
    Wrong(
        "approved",
        "asks until it gets a yes",
        edit={"(name, arguments) in declined or ": ""},
        says="same call",
    ),
    Wrong(
        "approved",
        "a refusal uses the allowance",
        edit={"declined.append((name, arguments))": "left -= 1"},
        says="a refusal uses no allowance",
    ),
    Right(
        "approved",
        "a log of decisions",
        code="""
        def approved(tools, job, approve):
            log = []

            def wrap(name, tool):
                @functools.wraps(tool)
                def call(**arguments):
                    if name not in job.read_only:
                        key = key_for(job.name, name, arguments)
                        if sum(yes for _, yes in log) >= job.allowance or (key, False) in log:
                            raise PermissionError("No.")
                        log.append((key, approve(name, dict(arguments)) is True))
                        if not log[-1][1]:
                            raise PermissionError("Declined.")
                    return tool(**arguments)
                return call

            return {name: wrap(name, tool) for name, tool in tools.items()}
        """,
    ),
    Right(
        "approved",
        "a class",
        code="""
        class Doorkeeper:
            def __init__(self, left, approve):
                self.left, self.approve, self.refused = left, approve, set()

            def run(self, name, tool, /, **arguments):
                call = name + json.dumps(arguments, sort_keys=True)
                if self.left and call not in self.refused:
                    if self.approve(name, arguments) is True:
                        self.left -= 1
                        return tool(**arguments)
                    self.refused.add(call)
                raise PermissionError

        def approved(tools, job, approve):
            door, new = Doorkeeper(job.allowance, approve), dict(tools)
            for name in set(tools) - set(job.read_only):
                new[name] = functools.wraps(tools[name])(lambda _n=name, **a: door.run(_n, tools[_n], **a))
            return new
        """,
    ),
    Wrong("run_job", "no memory", edit={", system=system": ""}, says="`briefing`"),
    Wrong(
        "run_job",
        "no offloading",
        edit={STACK: "approved(tools, job, approve)"},
        says="`offloaded`",
    ),
    Wrong(
        "run_job",
        "the plain stops",
        edit={
            "stops(job)": "first_of(lambda run: run.answer and Stop('done', run.answer), turn_cap(15))"
        },
        says="`stops`",
    ),
    Wrong(
        "run_job",
        "no retries for the model",
        edit={"stops(job), retry": "stops(job), lambda action: action()"},
        says="`run_steady`",
    ),
    Wrong(
        "run_job",
        "no keys",
        edit={"steady_tools(tools, job, retry)": "tools"},
        says="`steady_tools`",
    ),
    Wrong(
        "run_job",
        "nobody asked",
        edit={STACK: "offloaded(tools, job.longest)"},
        says="the number of questions",
    ),
    Wrong(
        "run_job",
        "fetch taken for a write",
        edit={STACK: "approved(offloaded(tools, job.longest), job, approve)"},
        says="order of the layers",
    ),
    Wrong(
        "run_job",
        "retries outside approval",
        edit={
            "steady_tools(tools, job, retry)": "tools",
            STACK: "offloaded(steady_tools(approved(tools, job, approve), job, retry), job.longest)",
        },
        says="order of the layers",
    ),
    Wrong(
        "run_job",
        "reads journalled too",
        edit={"tool if name in job.read_only else ": ""},
        says="Journal the writes only",
    ),
    Wrong(
        "run_job",
        "a real wait",
        edit={"sleep=sleep": "sleep=lambda s: time.sleep(s)"},
        says="`sleep`",
    ),
    Wrong("run_job", "a fixed limit", edit={"job.longest": "600"}, says="`job.longest`"),
    Right(
        "run_job",
        "the journal outside approval",
        code="""
        def run_job(client, tools, job, db, approve, sleep=time.sleep):
            def retry(action):
                return with_retries(action, sleep, Random(1))

            stack = dict(approved(steady_tools(tools, job, retry), job, approve))
            for name in stack.keys() - set(job.read_only):
                stack[name] = journalled(stack[name], db, job.user)
            return run_steady(
                client, offloaded(stack, job.longest), job.task, stops(job), retry,
                system=briefing(db, job.user, job.task),
            )
        """,
    ),
    Right(
        "run_job",
        "fetch declared a read",
        code="""
        import dataclasses

        def run_job(client, tools, job, db, approve, sleep=time.sleep):
            retry = functools.partial(with_retries, sleep=sleep, rng=Random())
            steady = steady_tools(tools, job, retry)
            writes = {n: journalled(f, db, job.user) for n, f in steady.items() if n not in job.read_only}
            inner = offloaded({**steady, **writes}, job.longest)
            outer = approved(inner, dataclasses.replace(job, read_only=[*job.read_only, "fetch"]), approve)
            system = briefing(db, job.user, job.task)
            return run_steady(client, outer, job.task, stops(job), retry, time.monotonic, system)
        """,
    ),
    Wrong(
        "offloaded",
        "fetch without annotations",
        edit={"def fetch(handle: str": "def fetch(handle"},
        says="Annotate",
    ),
    Wrong(
        "offloaded",
        "find is required",
        edit={'find: str = "") ->': "find: str) ->"},
        says="has a default",
    ),
    Wrong(
        "stops",
        "the kinds passed as one list",
        edit={"*job.fatal": "job.fatal"},
        says="with the star",
    ),
    Wrong(
        "run_steady",
        "only errors with a status caught",
        edit={"except openai.APIError": "except openai.APIStatusError"},
        says="APITimeoutError got out",
    ),
    Right(
        "briefing",
        "solved from the text alone",
        code="""
        RULE_PREFIX = "rule:"
        HEADING = "What you know about this user:"


        def get_rules(db, user):
            # the standing rules go in every time
            rows = db.execute("SELECT topic, text FROM memories WHERE user = ?", (user,)).fetchall()
            return [text for topic, text in rows if topic.startswith(RULE_PREFIX)]


        def briefing(db, user, task):
            texts = get_rules(db, user) + [m.text for m in search(db, user, task)]
            lines = [SYSTEM, HEADING]
            for text in dict.fromkeys(texts):
                lines.append("* " + text)
            return "\\n".join(lines)
        """,
    ),
    Right(
        "offloaded",
        "solved from the text alone",
        code="""
        TOO_LONG = "That is {size} characters. Use `find` to pick some lines."


        def stash_wrapper(tools, name, store):
            @functools.wraps(tools[name])
            def wrapper(**kwargs):
                return store.stash(call_tool(tools, name, kwargs))
            return wrapper


        def offloaded(tools, longest):
            store = ResultStore(longest)

            def fetch(handle: str, find: str = ""):
                '''Read a stored result. Pass find to get only matching lines.'''
                text = store.fetch(handle, find)
                if len(text) > longest:
                    raise ValueError(TOO_LONG.format(size=len(text)))
                return text

            result = {name: stash_wrapper(tools, name, store) for name in tools}
            result["fetch"] = fetch
            return result
        """,
    ),
    Right(
        "stops",
        "solved from the text alone",
        code="""
        DONE, NUDGE_TEXT = "done", "Not finished yet: "


        def stops(job):
            limits = first_of(fatal_error(*job.fatal), no_progress, turn_cap(job.max_turns), token_budget(job.most_tokens))

            def check(run):
                left = job.missing()
                if run.answer and left is None:
                    return Stop(DONE, run.answer)
                stop = limits(run)
                if stop:
                    return stop
                if run.answer is not None and left is not None:
                    return Nudge(NUDGE_TEXT + left)
                return None

            return check
        """,
    ),
    Right(
        "run_steady",
        "solved from the text alone",
        code="""
        import logging

        log = logging.getLogger("agent")
        log.setLevel(logging.ERROR)
        REASONS = {}
        REASONS[True] = "unavailable"
        REASONS[False] = "refused"


        def user_message(text):
            return {"role": "user", "content": text}


        def run_steady(client, tools, task, condition, retry, clock=time.monotonic, system=SYSTEM):
            client = client.with_options(max_retries=0)
            schemas = [schema_for(t) for t in tools.values()]
            messages = [{"role": "system", "content": system}, user_message(task)]
            start = clock()
            turns, tokens = [], 0
            while True:
                try:
                    response = retry(lambda: client.chat.completions.create(model=MODEL, messages=messages, tools=schemas))
                except openai.APIError as e:
                    log.info("gave up: %s", e)
                    return Stop(REASONS[is_transient(e)], str(e))
                choice = response.choices[0]
                if choice.finish_reason == "length":
                    return Stop("cut_off")
                calls = choice.message.tool_calls or []
                results = answer_calls(tools, calls)
                turns.append(tuple(ToolUse(c.function.name, c.function.arguments, r["content"]) for c, r in zip(calls, results)))
                tokens += response.usage.total_tokens
                answer = None if calls else (choice.message.content or "")
                decision = condition(RunSoFar(tuple(turns), tokens, clock() - start, answer))
                if isinstance(decision, Stop):
                    return decision
                if calls:
                    messages.append(choice.message)
                    messages.extend(results)
                else:
                    messages.append({"role": "assistant", "content": answer})
                if isinstance(decision, Nudge):
                    messages.append(user_message(decision.text))
                elif not calls:
                    messages.append(user_message(CARRY_ON))


        def steady_tools(tools, job, retry):
            return {name: safe_tool(tool, job.name, retry, name in job.read_only) for name, tool in tools.items()}
        """,
    ),
    Right(
        "approved",
        "solved from the text alone",
        code="""
        from dataclasses import field


        @dataclass
        class WriteState:
            count: int = 0
            declined: list = field(default_factory=list)


        def approved(tools, job, approve):
            state = WriteState()

            def guard(name, tool):
                @functools.wraps(tool)
                def wrapper(**kwargs):
                    if state.count >= job.allowance:
                        raise PermissionError("No writes left.")
                    if (name, kwargs) in state.declined:
                        raise PermissionError("Already declined.")
                    if approve(name, kwargs) is not True:
                        state.declined.append((name, kwargs))
                        raise PermissionError("The user said no.")
                    state.count += 1
                    return tool(**kwargs)
                return wrapper

            return {name: tool if name in job.read_only else guard(name, tool) for name, tool in tools.items()}
        """,
    ),
    Right(
        "run_job",
        "solved from the text alone",
        code="""
        RNG = Random()


        def make_retry(sleep):
            def retry(action):
                return with_retries(action, sleep, RNG)
            return retry


        def run_job(client, tools, job, db, approve, sleep=time.sleep):
            retry = make_retry(sleep)
            tools = steady_tools(tools, job, retry)
            for name in tools:
                if name not in job.read_only:
                    tools[name] = journalled(tools[name], db, job.user)
            tools = approved(tools, job, approve)
            tools = offloaded(tools, job.longest)  # last, so that fetch needs no approval
            return run_steady(client, tools, job.task, stops(job), retry, system=briefing(db, job.user, job.task))
        """,
    ),
    Wrong(
        "briefing",
        "rules picked with LIKE",
        edit={RULES_ONLY: "", "user = ?": "user = ? AND topic LIKE 'rule:%'"},
        says="LIKE ignores case",
    ),
    Wrong(
        "offloaded",
        "the name kept in a default argument",
        edit={"def call(**": "def call(name=name, **"},
        says="none of its own",
    ),
    Wrong(
        "stops",
        "the answer shortened",
        edit={'"done", run.answer': '"done", run.answer[:200]'},
        says="the whole answer",
    ),
    Wrong(
        "stops",
        "a circle before a fatal error",
        edit={"        finished,\n": "        finished, no_progress,\n"},
        says="all four limits",
    ),
    Wrong(
        "approved",
        "a yes wipes out the noes",
        edit={"left -= 1": "left -= 1; declined.clear()"},
        says="does not undo that",
    ),
    Wrong(
        "approved",
        "only the values compared",
        edit={
            "(name, arguments) in": "(name, set(arguments.values())) in",
            "append((name, arguments))": "append((name, set(arguments.values())))",
        },
        says="under other names",
    ),
    Wrong(
        "approved",
        "0 taken for the default",
        edit={"left = job.allowance": "left = job.allowance or 1"},
        says="allowance of 0",
    ),
    Wrong(
        "approved",
        "the name kept in a default argument",
        edit={"def call(**": "def call(name=name, **"},
        says="none of its own",
    ),
    Wrong(
        "run_job",
        "the preview journalled",
        edit={"journalled(tool, db": "journalled(offloaded({name: tool}, job.longest)[name], db"},
        says="A preview is no use",
    ),
    Wrong(
        "run_job",
        "a shorter wait",
        edit={"rng=Random()": "rng=Random(), max_wait=60"},
        says="`max_wait` as they are",
    ),
    Wrong(
        "run_job",
        "more tries",
        edit={"rng=Random()": "rng=Random(), max_tries=6"},
        says="`max_wait` as they are",
    ),
    Right(
        "briefing",
        "GLOB, and each text once",
        code="""
        def briefing(db, user, task):
            rules = [t for (t,) in db.execute("SELECT text FROM memories WHERE user = :u AND topic GLOB 'rule:*'", {"u": user})]
            texts = dict.fromkeys([*rules, *(m.text for m in search(db, user, task))])
            return "\\n\\n".join([SYSTEM, *(f"<memory n={n}>{t}</memory>" for n, t in enumerate(texts))])
        """,
    ),
    Right(
        "stops",
        "asks the world only after an answer",
        code="""
        def stops(job):
            limits = first_of(fatal_error(*job.fatal), no_progress, turn_cap(job.max_turns), token_budget(job.most_tokens))
            def decide(run):
                if run.answer is None:
                    return limits(run)
                gap = job.missing()
                if run.answer and gap is None:
                    return Stop("done", detail=run.answer)
                return limits(run) or (None if gap is None else Nudge(f"Not yet. {gap} Go on."))
            return decide
        """,
    ),
    Right(
        "run_steady",
        "carries the Stop out in an exception",
        code="""
        from types import SimpleNamespace as _NS
        def run_steady(client, tools, task, condition, retry, clock=time.monotonic, system=SYSTEM):
            bare = client.with_options(max_retries=0)
            class GaveUp(Exception):
                pass
            def create(**request):
                if not request["tools"]:
                    del request["tools"]
                try:
                    return retry(functools.partial(bare.chat.completions.create, **request))
                except openai.APIError as e:
                    raise GaveUp(Stop("unavailable" if is_transient(e) else "refused", str(e))) from e
            try:
                return run_until(_NS(chat=_NS(completions=_NS(create=create))), tools, task, condition, clock, system)[0]
            except GaveUp as g:
                return g.args[0]
        def steady_tools(tools, job, retry):
            return {n: safe_tool(t, job=job.name, retry=retry, read_only=n in job.read_only) for n, t in tools.items()}
        """,
    ),
    Right(
        "approved",
        "lists of what ran and what was declined",
        code="""
        def approved(tools, job, approve):
            ran, declined = [], []
            def guard(name, tool):
                @functools.wraps(tool)
                def write(**kw):
                    if len(ran) >= job.allowance:
                        raise PermissionError("No more writes.")
                    if (name, kw) in declined:
                        raise PermissionError("Already declined.")
                    if approve(name, copy.deepcopy(kw)) is not True:
                        declined.append((name, kw))
                        raise PermissionError("Declined.")
                    ran.append(name)
                    return tool(**kw)
                return write
            return {n: t if n in job.read_only else guard(n, t) for n, t in tools.items()}
        """,
    ),
    Wrong(
        "briefing",
        "no floor",
        edit={"search(db, user, task)": "search(db, user, task, floor=0)"},
        says="nor found by `search`",
    ),
    Wrong(
        "briefing",
        "a higher limit",
        edit={"search(db, user, task)": "search(db, user, task, limit=10)"},
        says="three by default",
    ),
    Wrong(
        "run_job",
        "the journal inside the retries",
        edit={
            "steady_tools(tools, job, retry).items()": "tools.items()",
            "approved(tools, job": "approved(steady_tools(tools, job, retry), job",
        },
        says="holds the key",
    ),
]
