"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "The run crashed with RateLimitError",
    "Units ordered: 44",
    "Statuses: [503, 429, 408, 200]",
    "Units ordered with a key: 22",
    "Requests sent: 15",
    "Report(reason='unavailable', turns=2, answer=None)",
    "After both runs: [Order(order_id='RO-1', sku='ABC-1', quantity=22)]",
]

KEY = "key_for(job, tool.__name__, arguments)"
FRESH_KEY = '__import__("uuid").uuid4().hex'
DIGEST = "hashlib.sha256(intention.encode()).hexdigest()"

ATTEMPTS = [
    Wrong(
        "is_transient",
        "an exhausted quota retried",
        edit={' and error.code != "insufficient_quota"': ""},
        says="no wait will mend",
    ),
    Wrong("is_transient", "a 400 retried", edit={">= 500": ">= 400"}, says="refused again"),
    Wrong(
        "is_transient",
        "only openai's time-outs",
        edit={" | TimeoutError | ConnectionError": ""},
        says="Python's own",
    ),
    Wrong(
        "is_transient",
        "every OSError",
        edit={"TimeoutError | ConnectionError": "OSError"},
        says="a bug",
    ),
    Right(
        "is_transient",
        "pattern matching",
        code="""
        def is_transient(error):
            match error:
                case openai.APIStatusError(code="insufficient_quota"):
                    return False
                case openai.APIStatusError(status_code=408 | 429) | openai.InternalServerError():
                    return True
                case openai.APIConnectionError() | TimeoutError() | ConnectionError():
                    return True
            return False
        """,
    ),
    Right(
        "is_transient",
        "attributes, with defaults",
        code="""
        def is_transient(error):
            if getattr(error, "code", None) == "insufficient_quota":
                return False
            silent = isinstance(error, (openai.APIConnectionError, TimeoutError, ConnectionError))
            return silent or getattr(error, "status_code", 0) in {408, 429, *range(500, 600)}
        """,
    ),
    Wrong("wait_time", "retry-after ignored", edit={"asked + ": ""}, says="whole of `retry-after`"),
    Wrong(
        "wait_time",
        "retry-after cut short",
        edit={"asked + ": "min(asked, 30) + "},
        says="whole of `retry-after`",
    ),
    Wrong(
        "wait_time",
        "no jitter",
        edit={"rng.uniform(ceiling / 2, ceiling)": "ceiling"},
        says="come back together",
    ),
    Wrong("wait_time", "no limit", edit={", 30)": ", 9999)"}, says="Limit the ceiling"),
    Wrong(
        "wait_time",
        "randomness of its own",
        edit={"rng.uniform": '__import__("random").uniform'},
        says="Use `rng`",
    ),
    Right(
        "wait_time",
        "a table, and any missing attribute forgiven",
        code="""
        def wait_time(error, failures, rng):
            try:
                asked = float(error.response.headers["Retry-After"])
            except (AttributeError, KeyError, ValueError):
                asked = 0
            top = {1: 1, 2: 2, 3: 4, 4: 8, 5: 16}.get(failures, 30)
            return asked + top * (1 - rng.random() / 2)
        """,
    ),
    Right(
        "wait_time",
        "doubles in a loop, and looks before it parses",
        code="""
        def wait_time(error, failures, rng):
            top = 1
            for _ in range(1, failures):
                top = min(top * 2, 30)
            wait = top * rng.uniform(0.5, 1)
            header = error.response.headers.get("retry-after", "") if hasattr(error, "response") else ""
            return wait + float(header) if header.replace(".", "", 1).isdigit() else wait
        """,
    ),
    Wrong(
        "with_retries",
        "a 400 or an exhausted quota retried",
        edit={"not is_transient(error) or ": ""},
        says="not transient",
    ),
    Wrong(
        "with_retries",
        "retry-after ignored",
        edit={"wait_time(error,": "wait_time(TimeoutError(),"},
        says="`retry-after` was",
    ),
    Wrong(
        "with_retries",
        "a real sleep",
        edit={"sleep(wait)": "time.sleep(wait)"},
        says="`time.sleep`",
    ),
    Wrong(
        "with_retries",
        "one try too many",
        edit={">= max_tries": "> max_tries"},
        says="first try too",
    ),
    Wrong(
        "with_retries",
        "each wait limited, but not the total",
        edit={"waited > max_wait": "wait > max_wait"},
        says="total of the waits",
    ),
    Wrong(
        "with_retries",
        "gives up at exactly the limit",
        edit={"waited > max_wait": "waited >= max_wait"},
        says="is not above it",
    ),
    Wrong(
        "with_retries",
        "the error swallowed",
        edit={"raise\n": "return None\n"},
        says="last error to rise",
    ),
    Wrong(
        "with_retries",
        "a wait before giving up",
        edit={"raise\n": "sleep(wait)\n                raise\n"},
        says="only between two tries",
    ),
    Right(
        "with_retries",
        "a for loop that spends its allowance",
        code="""
        def with_retries(action, sleep, rng, max_tries=5, max_wait=120):
            for attempt in range(1, max_tries):
                try:
                    return action()
                except Exception as problem:
                    if not is_transient(problem):
                        raise problem
                    pause = wait_time(problem, attempt, rng)
                    if pause > max_wait:
                        raise problem
                    max_wait -= pause
                    sleep(pause)
            return action()
        """,
    ),
    Right(
        "with_retries",
        "recursion",
        code="""
        def with_retries(action, sleep, rng, max_tries=5, max_wait=120, waits=()):
            try:
                return action()
            except Exception as error:
                waits = (*waits, wait_time(error, len(waits) + 1, rng))
                if not (is_transient(error) and len(waits) < max_tries and sum(waits) <= max_wait):
                    raise
            sleep(waits[-1])
            return with_retries(action, sleep, rng, max_tries, max_wait, waits)
        """,
    ),
    Wrong("key_for", "a new key each time", edit={DIGEST: FRESH_KEY}, says="new key on each try"),
    Wrong(
        "key_for", "Python's hash", edit={DIGEST: "str(hash(intention))"}, says="after a restart"
    ),
    Wrong("key_for", "keys not sorted", edit={", sort_keys=True": ""}, says="same arguments"),
    Wrong("key_for", "the job left out", edit={"[job, name,": "[name,"}, says="taken for a repeat"),
    Wrong(
        "key_for",
        "parts glued together",
        edit={"[job, name,": "[job + name,"},
        says="taken for a repeat",
    ),
    Wrong(
        "key_for",
        "the text cut to length",
        edit={DIGEST: "intention[:64]"},
        says="taken for a repeat",
    ),
    Right(
        "key_for",
        "a name-based UUID",
        code="""
        import uuid

        def key_for(job, name, arguments):
            text = json.dumps(dict(job=job, tool=name, arguments=arguments), sort_keys=True)
            return str(uuid.uuid5(uuid.NAMESPACE_OID, text))
        """,
    ),
    Right(
        "key_for",
        "sorts by hand",
        code="""
        def key_for(job, name, arguments):
            def tidy(value):
                if isinstance(value, dict):
                    return {k: tidy(value[k]) for k in sorted(value)}
                return [tidy(v) for v in value] if isinstance(value, list) else value

            return hashlib.blake2s(repr((job, name, tidy(arguments))).encode()).hexdigest()[:32]
        """,
    ),
    Wrong(
        "safe_tool",
        "a retry that orders twice",
        edit={", idempotency_key=key": ""},
        says="ordered twice",
    ),
    Wrong(
        "safe_tool",
        "a new idempotency key on each try",
        edit={"idempotency_key=key": f"idempotency_key={FRESH_KEY}"},
        says="Each try had a new key",
    ),
    Wrong(
        "safe_tool", "a new key for each call", edit={KEY: FRESH_KEY}, says="A repeat of the call"
    ),
    Wrong(
        "safe_tool", "one key for the whole job", edit={KEY: "job"}, says="that call's arguments"
    ),
    Wrong(
        "safe_tool",
        "a write with no key retried",
        edit={"if read_only:": "if True:"},
        says="may have landed",
    ),
    Wrong(
        "safe_tool",
        "the key shown to the model",
        edit={"looking_like(tool, run)": "functools.wraps(tool)(run)"},
        says="`looking_like`",
    ),
    Right(
        "safe_tool",
        "partial, and a plain write left as it is",
        code="""
        def safe_tool(tool, job, retry, read_only=False):
            keyed = takes_key(tool)
            if not keyed and not read_only:
                return tool

            def careful(**given):
                if keyed:
                    given.pop("idempotency_key", None)
                    given["idempotency_key"] = key_for(job, tool.__name__, given)
                return retry(functools.partial(tool, **given))

            return looking_like(tool, careful)
        """,
    ),
    Right(
        "safe_tool",
        "works the same key out on each try",
        edit={"idempotency_key=key": f"idempotency_key={KEY}"},
    ),
    Wrong(
        "run_sturdy",
        "a truncated call run",
        edit={'== "length"': '== "length" and not choice.message.tool_calls'},
        says="ran a call from a reply that was cut off",
    ),
    Wrong(
        "run_sturdy",
        "cut-off text taken for an answer",
        edit={'== "length"': '== "length" and choice.message.tool_calls'},
        says="Only a whole reply",
    ),
    Wrong(
        "run_sturdy",
        "the same request after a cut",
        edit={'messages.append({"role": "user", "content": CUT_OFF})': "pass"},
        says="send `CUT_OFF`",
    ),
    Wrong(
        "run_sturdy",
        "two layers of retries",
        edit={".with_options(max_retries=0)": ""},
        says="own retries off",
    ),
    Wrong(
        "run_sturdy",
        "every exception caught",
        edit={"except openai.APIError": "except Exception"},
        says="Catch only API errors",
    ),
    Wrong(
        "run_sturdy",
        "a quota reported as an outage",
        edit={' if is_transient(error) else "refused"': ""},
        says="No wait will mend",
    ),
    Wrong(
        "run_sturdy",
        "the whole run retried",
        code="""
        def run_sturdy(client, tools, task, retry, max_turns=8):
            client = client.with_options(max_retries=0)
            outcome = retry(lambda: run_agent(client, tools, task, max_turns=max_turns))
            return Report(outcome.reason, outcome.turns, outcome.answer)
        """,
        says="Retry the request alone",
    ),
    Right(
        "run_sturdy",
        "one try round a while loop",
        code="""
        def run_sturdy(client, tools, task, retry, max_turns=8):
            log, replies = [dict(role="developer", content=SYSTEM), dict(role="user", content=task)], 0

            def ask():
                return client.copy(max_retries=0).chat.completions.create(
                    model="any", messages=log, tools=[*map(schema_for, tools.values())]
                ).choices[0]

            try:
                while replies < max_turns:
                    choice = retry(ask)
                    replies += 1
                    match choice.finish_reason:
                        case "stop":
                            return Report("answered", replies, choice.message.content)
                        case "length":
                            log.append(dict(role="user", content=CUT_OFF))
                        case _:
                            log.append(choice.message.model_dump(exclude_none=True))
                            log.extend(answer_calls(tools, choice.message.tool_calls))
            except openai.APIError as error:
                return Report(["refused", "unavailable"][is_transient(error)], replies)
            return Report("turn_cap", replies)
        """,
    ),
    Right(
        "run_sturdy",
        "skips the calls of the last turn",
        edit={
            "        elif choice.message.tool_calls:": "        elif choice.message.tool_calls and turn == max_turns:\n            break\n        elif choice.message.tool_calls:"
        },
    ),
    Right(
        "is_transient",
        "solved from the text alone",
        code="""
        def is_transient(error):
            match error:
                case openai.APIError(code="insufficient_quota"):
                    return False
                case openai.APIConnectionError() | TimeoutError() | ConnectionError():
                    return True
                case openai.APIStatusError(status_code=status):
                    return status in (408, 429) or status >= 500
            return False
        """,
    ),
    Right(
        "wait_time",
        "solved from the text alone",
        code="""
        def wait_time(error, failures, rng):
            try:
                asked = float(error.response.headers["retry-after"])
            except (AttributeError, KeyError, ValueError):
                asked = 0
            ceiling = min(30, 2 ** (failures - 1))
            return asked + ceiling * (1 + rng.random()) / 2
        """,
    ),
    Right(
        "with_retries",
        "solved from the text alone",
        code="""
        def with_retries(action, sleep, rng, max_tries=5, max_wait=120):
            def attempt(n, left):
                try:
                    return action()
                except Exception as error:
                    delay = wait_time(error, n, rng)
                    if not is_transient(error) or n >= max_tries or delay > left:
                        raise
                sleep(delay)
                return attempt(n + 1, left - delay)

            return attempt(1, max_wait)
        """,
    ),
    Right(
        "key_for",
        "solved from the text alone",
        code="""
        def key_for(job, name, arguments):
            body = json.dumps({"job": job, "tool": name, "args": arguments}, sort_keys=True)
            return "idem_" + hashlib.sha256(body.encode()).hexdigest()[:32]
        """,
    ),
    Wrong(
        "safe_tool",
        "the model's key overrides the harness's",
        code="""
        def safe_tool(tool, job, retry, read_only=False):
            def wrapper(**kwargs):
                match takes_key(tool), read_only:
                    case True, _:
                        key = key_for(job, tool.__name__, kwargs)
                        return retry(lambda: tool(**{"idempotency_key": key, **kwargs}))
                    case False, True:
                        return retry(lambda: tool(**kwargs))
                    case _:
                        return tool(**kwargs)

            return looking_like(tool, wrapper)
        """,
        says="of its own",
    ),
    Right(
        "safe_tool",
        "a match, and a key that overrides the model's",
        code="""
        def safe_tool(tool, job, retry, read_only=False):
            def wrapper(**kwargs):
                match takes_key(tool), read_only:
                    case True, _:
                        own = {k: v for k, v in kwargs.items() if k != "idempotency_key"}
                        key = key_for(job, tool.__name__, own)
                        return retry(lambda: tool(**{**kwargs, "idempotency_key": key}))
                    case False, True:
                        return retry(lambda: tool(**kwargs))
                    case _:
                        return tool(**kwargs)

            return looking_like(tool, wrapper)
        """,
    ),
    Right(
        "run_sturdy",
        "solved from the text alone",
        code="""
        def run_sturdy(client, tools, task, retry, max_turns=8):
            api = client.with_options(max_retries=0).chat.completions
            schemas = [schema_for(tool) for tool in tools.values()]
            messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task}]
            turns = 0
            try:
                while turns < max_turns:
                    response = retry(lambda: api.create(model=MODEL, messages=messages, tools=schemas))
                    turns += 1
                    choice = response.choices[0]
                    match choice.finish_reason, choice.message.tool_calls:
                        case "length", _:
                            messages.append({"role": "user", "content": CUT_OFF})
                        case _, None | []:
                            return Report("answered", turns, choice.message.content)
                        case _, calls:
                            messages += [choice.message, *answer_calls(tools, calls)]
            except openai.APIError as error:
                return Report("unavailable" if is_transient(error) else "refused", turns)
            return Report("turn_cap", turns)
        """,
    ),
    Wrong(
        "safe_tool",
        "no key for a tool that is read_only",
        edit={"if takes_key(tool):": "if takes_key(tool) and not read_only:"},
        says="always gets one",
    ),
    Wrong(
        "run_sturdy",
        "the cut-off reply sent back before the note",
        edit={
            'messages.append({"role": "user", "content": CUT_OFF})': 'messages += [choice.message, {"role": "user", "content": CUT_OFF}]'
        },
        says="Leave the cut-off reply out",
    ),
    Wrong(
        "is_transient",
        "a quota known only by its 429",
        edit={
            'error.code != "insufficient_quota"': '(error.status_code, error.code) != (429, "insufficient_quota")'
        },
        says="whatever the status",
    ),
    Wrong(
        "wait_time",
        "retry-after cut to an hour",
        edit={"asked + ": "min(asked, 3600) + "},
        says="whole of `retry-after`",
    ),
    Wrong(
        "wait_time",
        "one end or the other",
        edit={"rng.uniform(ceiling / 2, ceiling)": "rng.choice([ceiling / 2, ceiling])"},
        says="spread evenly",
    ),
    Wrong(
        "with_retries",
        "a generator of its own",
        edit={"failures, rng)": "failures, Random(0))"},
        says="Two seeds gave the same",
    ),
    Wrong(
        "with_retries",
        "a limit of 0 taken for none",
        edit={"waited > max_wait": "waited > (max_wait or 120)"},
        says="allows no wait",
    ),
    Wrong(
        "key_for",
        "parts joined by a colon",
        edit={"[job, name,": '[f"{job}:{name}",'},
        says="A separator",
    ),
    Wrong(
        "key_for",
        "the arguments merged with the rest",
        edit={"[job, name, arguments]": '{"job": job, "name": name, **arguments}'},
        says="can have any name",
    ),
    Wrong(
        "safe_tool",
        "results cached",
        edit={"looking_like(tool, run)": "looking_like(tool, functools.cache(run))"},
        says="out of date",
    ),
    Wrong(
        "safe_tool",
        "the model's key goes into the harness's",
        edit={"**arguments, idempotency_key=key": '**arguments | {"idempotency_key": key}'},
        says="changed your key",
    ),
    Wrong(
        "run_sturdy",
        "one note for several cuts",
        edit={
            'messages.append({"role": "user", "content": CUT_OFF})': 'messages += [m for m in [{"role": "user", "content": CUT_OFF}] if m not in messages]'
        },
        says="for every cut",
    ),
    Wrong(
        "run_sturdy",
        "Python's own time-out caught",
        edit={"except openai.APIError": "except (openai.APIError, TimeoutError)"},
        says="TimeoutError was reported",
    ),
    Wrong(
        "run_sturdy",
        "an empty answer given as None",
        edit={'content or ""': "content or None"},
        says='its text is ""',
    ),
    Right(
        "is_transient",
        "solved again from the text alone",
        code="""
        def is_transient(error):
            match error:
                case object(code="insufficient_quota"):
                    return False
                case openai.APIStatusError(status_code=s):
                    return s in {408, 429} or s >= 500
                case openai.APIConnectionError() | TimeoutError() | ConnectionError():
                    return True
            return False
        """,
    ),
    Right(
        "wait_time",
        "solved again from the text alone",
        code="""
        def wait_time(error, failures, rng, *, cap=30.0):
            headers = getattr(getattr(error, "response", None), "headers", {})
            text = headers.get("Retry-After", "").strip()
            asked = float(text) if text.replace(".", "", 1).isdigit() else 0.0
            ceiling = min(cap, 2.0 ** min(failures - 1, 10))
            return asked + ceiling * (1 + rng.random()) / 2
        """,
    ),
    Right(
        "with_retries",
        "solved again from the text alone",
        code="""
        def with_retries(action, sleep, rng, max_tries=5, max_wait=120, *, _waits=()):
            try:
                return action()
            except Exception as error:
                n = len(_waits) + 1
                if not is_transient(error) or n >= max_tries:
                    raise
                wait = wait_time(error, n, rng)
                if sum(_waits) + wait > max_wait:
                    raise
            sleep(wait)
            return with_retries(action, sleep, rng, max_tries, max_wait, _waits=(*_waits, wait))
        """,
    ),
    Right(
        "key_for",
        "solved again from the text alone",
        code="""
        import base64
        def key_for(job, name, arguments):
            blob = json.dumps(dict(job=job, tool=name, args=dict(arguments)), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            return base64.urlsafe_b64encode(hashlib.blake2b(blob.encode(), digest_size=24).digest()).decode()
        """,
    ),
    Right(
        "safe_tool",
        "solved again from the text alone",
        code="""
        def safe_tool(tool, job, retry, read_only=False):
            keyed = takes_key(tool)
            def careful(**kw):
                kw.pop("idempotency_key", None)
                if keyed:
                    kw["idempotency_key"] = key_for(job, tool.__name__, dict(kw))
                action = functools.partial(tool, **kw)
                return retry(action) if keyed or read_only else action()
            return looking_like(tool, careful)
        """,
    ),
    Right(
        "run_sturdy",
        "solved again from the text alone",
        code="""
        def run_sturdy(client, tools, task, retry, max_turns=8):
            history = [dict(role="system", content=SYSTEM), dict(role="user", content=task)]
            ask = functools.partial(client.copy(max_retries=0).chat.completions.create, model=MODEL, messages=history, tools=[schema_for(t) for t in tools.values()])
            for done in range(max_turns):
                try:
                    choice = retry(ask).choices[0]
                except openai.APIError as e:
                    return Report(("refused", "unavailable")[is_transient(e)], done)
                if choice.finish_reason == "length":
                    history.append(dict(role="user", content=CUT_OFF))
                elif calls := choice.message.tool_calls:
                    history += [choice.message.model_dump(exclude_none=True), *answer_calls(tools, calls)]
                else:
                    return Report("answered", done + 1, choice.message.content or "")
            return Report("turn_cap", max_turns)
        """,
    ),
    Wrong(
        "with_retries",
        "one wait counted and another slept",
        edit={"waited += wait": "waited += wait_time(error, failures, rng)"},
        says="what you give to `sleep`",
    ),
]
