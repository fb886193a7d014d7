"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "Traced: 4 of 5\nUR-001: FS-001\nUR-002: FS-002\nUR-003: FS-003\nUR-004: missing",
    "Traced: 5 of 5",
    "Status: approved",
    "[RC-001]: The system shall lock an account for 15 minutes after 5 failed log-in attempts.",
    "[RC-002]: The system shall keep audit log entries for at least 12 months.",
    "Traced: 7 of 7",
    "With memory:\nDana reads a draft, and has 0 comments.",
    "| LIB-3 | Fines never exceed the price of the book. | FS-002 |",
    "Status: waiting. Orders placed: []",
    "In a new process: new orders [Order(order_id='RO-1', sku='ABC-1', quantity=22)]",
    "Again, in this process: new orders []",
]

CITED = '{key.strip() for key in keys.split(",")}'

ATTEMPTS = [
    Wrong(
        "trace_matrix",
        "the model's claim of coverage trusted",
        edit={"if key in keys]": 'if key in keys or "Coverage is complete" in draft]'},
        says="model's claim",
    ),
    Wrong(
        "trace_matrix",
        "UR-0041 counted as UR-004",
        edit={CITED: "keys"},
        says="UR-0041 is not UR-004",
    ),
    Wrong(
        "trace_matrix",
        "an item found in mid-line",
        edit={"^(FS": "(FS"},
        says="starts with an item",
    ),
    Wrong("trace_matrix", "spaces kept", edit={"key.strip()": "key"}, says="strip each id"),
    Right(
        "trace_matrix",
        "string methods",
        code="""
        def trace_matrix(requirements, draft):
            rows = {key: [] for key in requirements}
            for line in draft.splitlines():
                item, _, rest = line.partition(" [")
                if item.startswith("FS-") and item[3:].isdigit() and "]" in rest:
                    for key in rest.split("]")[0].replace(" ", "").split(","):
                        rows.get(key, []).append(item)
            return rows
        """,
    ),
    Right(
        "trace_matrix",
        "a pattern for each requirement",
        code=r"""
        def trace_matrix(requirements, draft):
            return {
                key: re.findall(rf"(?m)^(FS-\d+) \[(?:[^\]]*,)? *{re.escape(key)} *[,\]]", draft)
                for key in requirements
            }
        """,
    ),
    Wrong(
        "cover",
        "the model's claim trusted",
        edit={"if not gaps(draft)": 'if not gaps(draft) or "complete" in draft'},
        says="whatever it claims",
    ),
    Wrong(
        "cover",
        "coverage not rechecked after a revision",
        code="""
        def cover(client, requirements, draft="", max_requests=4):
            missing = list(requirements)
            for _ in range(max_requests):
                draft = ask_writer(client, requirements, draft, missing)
                missing = [key for key in missing if not trace_matrix(requirements, draft)[key]]
                if not missing:
                    break
            return draft, missing
        """,
        says="Trace every draft in full",
    ),
    Wrong(
        "cover",
        "the cap reported as success",
        edit={"return draft, gaps(draft)": "return draft, []"},
        says="last draft too",
    ),
    Wrong(
        "cover",
        "one request too many",
        edit={"range(max_requests)": "range(max_requests + 1)"},
        says="max_requests was",
    ),
    Right(
        "cover",
        "recursion",
        code="""
        def cover(client, requirements, draft="", max_requests=4):
            matrix = trace_matrix(requirements, draft)
            missing = [key for key in requirements if matrix[key] == []]
            if missing and max_requests:
                return cover(client, requirements, ask_writer(client, requirements, draft, missing), max_requests - 1)
            return draft, missing
        """,
    ),
    Right(
        "cover",
        "a while loop",
        code="""
        def cover(client, requirements, draft="", max_requests=4):
            used = 0
            while (missing := tuple(k for k, v in trace_matrix(requirements, draft).items() if not v)) and used < max_requests:
                draft, used = ask_writer(client, requirements, draft, missing), used + 1
            return draft, list(missing)
        """,
    ),
    Wrong(
        "resume_review",
        "a comment dropped",
        edit={"in decision.comments:": "in decision.comments[:1]:"},
        says="Every comment",
    ),
    Wrong(
        "resume_review",
        "an earlier comment overwritten",
        edit={" if key not in requirements": ""},
        says="not in use",
    ),
    Wrong(
        "resume_review",
        "no answer taken as yes",
        edit={" if decision.approved else review": ""},
        says="Nobody said yes",
    ),
    Wrong(
        "resume_review",
        "coverage not rechecked",
        edit={
            "cover(client, requirements, review.draft)": 'ask_writer(client, requirements, review.draft, ["RC-001", "RC-002"]), []'
        },
        says="rechecks",
    ),
    Wrong(
        "resume_review",
        "comments beside an approval ignored",
        edit={"if not decision.comments": "if decision.approved or not decision.comments"},
        says="Nobody has read",
    ),
    Wrong(
        "resume_review",
        "the old review changed",
        edit={"dict(review.requirements)": "review.requirements"},
        says="Copy its",
    ),
    Right(
        "resume_review",
        "pattern matching",
        code="""
        def resume_review(client, review, decision):
            match review.status, decision:
                case "waiting", Decision(comments=[_, *_]):
                    needs = {**review.requirements}
                    for text in decision.comments:
                        n = 1
                        while "RC-%03d" % n in needs:
                            n += 1
                        needs["RC-%03d" % n] = text
                    text, gaps = cover(client, needs, draft=review.draft)
                    return replace(review, status="incomplete" if gaps else "waiting", requirements=needs, draft=text, previous=review.draft)
                case "waiting", Decision(approved=True):
                    return Review("approved", review.requirements, review.draft, review.previous)
            return replace(review)
        """,
    ),
    Right(
        "resume_review",
        "the least free id",
        edit={
            "next(key for key in ids if key not in requirements)": 'min({f"RC-{n:03}" for n in range(1, 999)} - set(requirements))'
        },
    ),
    Wrong(
        "run_review",
        "a time-out taken as yes",
        edit={
            "except TimeoutError:\n            break": "except TimeoutError:\n            decision = Decision(approved=True)"
        },
        says="keep waiting",
    ),
    Wrong(
        "run_review",
        "approved at the cap",
        edit={"return review": 'return replace(review, status="approved")'},
        says="the status",
    ),
    Wrong(
        "run_review",
        "an incomplete draft shown",
        edit={'!= "waiting"': '== "approved"'},
        says="not for a person",
    ),
    Wrong(
        "run_review",
        "the revision thrown away",
        edit={"review = resume_review": "resume_review"},
        says="to be 'approved'",
    ),
    Right(
        "run_review",
        "a while loop",
        code="""
        from contextlib import suppress

        def run_review(client, requirements, reviewer, max_rounds=3):
            review = start_review(client, requirements)
            with suppress(TimeoutError):
                while max_rounds and review.status == "waiting" and (said := reviewer(review)):
                    review, max_rounds = resume_review(client, review, said), max_rounds - 1
            return review
        """,
    ),
    Right(
        "run_review",
        "recursion",
        code="""
        def run_review(client, requirements, reviewer, max_rounds=3):
            def go(review, left):
                try:
                    said = reviewer(review) if left and review.status == "waiting" else None
                except TimeoutError:
                    said = None
                return go(resume_review(client, review, said), left - 1) if said else review
            return go(start_review(client, requirements), max_rounds)
        """,
    ),
    Wrong(
        "gate",
        "acting before approval",
        edit={
            "    if name not in costly:\n        return dispatch(tools, name, arguments)": "    result = dispatch(tools, name, arguments)\n    if name not in costly:\n        return result"
        },
        says="without approval",
    ),
    Wrong(
        "gate",
        "acting with other arguments",
        edit={"ticket(call)": "next(iter(decisions), ticket(call))"},
        says="for another call",
    ),
    Wrong(
        "gate",
        "no answer taken as yes",
        edit={
            "decisions.get(key) is None": "False",
            "not decisions[key]": "decisions.get(key) is False",
        },
        says="Only True is a yes",
    ),
    Wrong(
        "gate",
        "no answer taken as no",
        edit={"return None\n": "return DECLINED\n"},
        says="neither a yes nor a no",
    ),
    Wrong("gate", "acting twice", edit={"key not in ledger": "True"}, says="One yes is one order"),
    Wrong(
        "gate",
        "the ledger written too late",
        edit={"ledger[key] = UNCERTAIN": "pass"},
        says="before you act",
    ),
    Right(
        "gate",
        "pattern matching",
        code="""
        def gate(tools, call, costly, decisions, ledger):
            def run():
                return dispatch(tools, **call["function"])
            key = ticket(call)
            match call["function"]["name"] in costly, key in ledger, decisions.get(key):
                case False, _, _:
                    return run()
                case _, True, _:
                    return ledger[key]
                case _, _, False:
                    return DECLINED
                case _, _, True:
                    ledger[key] = UNCERTAIN
                    ledger[key] = result = run()
                    return result
        """,
    ),
    Right(
        "gate",
        "a table of refusals",
        edit={
            "decisions.get(key) is None:\n            return None": "decisions.get(key) is not True:\n            return {False: DECLINED}.get(decisions.get(key))"
        },
    ),
    Wrong(
        "resume_run",
        "acting before approval",
        edit={"gate(tools, call, costly,": "gate(tools, call, (),"},
        says="goes through `gate`",
    ),
    Wrong(
        "resume_run",
        "acting twice on resume",
        edit={"decisions, ledger)": "decisions, {})"},
        says="resumed twice",
    ),
    Wrong(
        "resume_run",
        "a later call run while one waits",
        edit={
            'return "waiting", json.dumps(messages)': "continue",
            "        if messages[-1]": '        if unanswered(messages):\n            return "waiting", json.dumps(messages)\n        if messages[-1]',
        },
        says="run no later call",
    ),
    Wrong(
        "resume_run",
        "progress not saved",
        edit={'"waiting", json.dumps(messages)': '"waiting", saved'},
        says="call that is waiting",
    ),
    Wrong(
        "resume_run",
        "a pause refills the cap",
        edit={"for message in messages)": "for message in messages[len(json.loads(saved)):])"},
        says="across a pause",
    ),
    Right(
        "resume_run",
        "one step, then recursion",
        code="""
        def resume_run(client, tools, saved, costly, decisions, ledger, max_turns=8):
            log = json.loads(saved)
            roles = [m["role"] for m in log]
            if calls := unanswered(log):
                text = gate(tools, calls[0], costly, decisions, ledger)
                if text is None:
                    return "waiting", saved
                new = dict(role="tool", content=text, tool_call_id=calls[0]["id"])
            elif roles[-1] == "assistant":
                return "answered", saved
            elif roles.count("assistant") >= max_turns:
                return "turn_cap", saved
            else:
                [choice] = client.chat.completions.create(model=MODEL, messages=log, tools=[*map(schema_for, tools.values())]).choices
                if choice.finish_reason == "length":
                    return "cut_off", saved
                new = choice.message.model_dump()
            return resume_run(client, tools, json.dumps([*log, new], indent=1), costly, decisions, ledger, max_turns)
        """,
    ),
    Right("resume_run", "the SDK's own dict", edit={"model_dump(exclude_none=True)": "to_dict()"}),
    Wrong(
        "trace_matrix",
        "a placeholder taken for an item",
        edit={r"FS-\d+": r"FS-\w+"},
        says="ends in digits",
    ),
    Wrong(
        "cover",
        "gaps sorted",
        edit={"return draft, gaps(draft)": "return draft, sorted(gaps(draft))"},
        says="keep the order",
    ),
    Wrong(
        "run_review",
        "every error taken for silence",
        edit={"except TimeoutError": "except Exception"},
        says="Catch only TimeoutError",
    ),
    Wrong(
        "run_review",
        "an empty decision taken for silence",
        edit={"if decision is None": "if decision in (None, Decision())"},
        says="it is an answer",
    ),
    Right(
        "trace_matrix",
        "solved from the text alone",
        code="""
        def trace_matrix(requirements, draft):
            matrix = {}
            for key in requirements:
                matrix[key] = []
            for line in draft.splitlines():
                item, opened, rest = line.partition(" [")
                cited, closed, _ = rest.partition("]")
                if not (opened and closed and item.startswith("FS-") and item[3:].isdigit()):
                    continue
                for key in cited.split(","):
                    key = key.strip()
                    if key in matrix and item not in matrix[key]:
                        matrix[key].append(item)
            return matrix
        """,
    ),
    Right(
        "cover",
        "solved from the text alone",
        code="""
        class Gaps:
            def __init__(self, requirements):
                self.requirements = requirements

            def __call__(self, draft):
                matrix = trace_matrix(self.requirements, draft)
                gaps = []
                for key in self.requirements:
                    if len(matrix[key]) == 0:
                        gaps.append(key)
                return gaps

        def cover(client, requirements, draft="", max_requests=4):
            gaps = Gaps(requirements)
            made = 0
            while made < max_requests and gaps(draft):
                draft = ask_writer(client, requirements, draft, gaps(draft))
                made += 1
            return draft, gaps(draft)
        """,
    ),
    Right(
        "resume_review",
        "solved from the text alone",
        code="""
        def resume_review(client, review, decision):
            if review.status != "waiting" or decision is None:
                return replace(review)
            if len(decision.comments) == 0:
                return replace(review, status="approved" if decision.approved else "waiting")
            requirements = dict(review.requirements)
            for comment in decision.comments:
                number = 1
                while "RC-" + str(number).zfill(3) in requirements:
                    number += 1
                requirements["RC-" + str(number).zfill(3)] = comment
            draft, missing = cover(client, requirements, review.draft)
            return Review("incomplete" if missing else "waiting", requirements, draft, review.draft)
        """,
    ),
    Right(
        "run_review",
        "solved from the text alone",
        code="""
        def run_review(client, requirements, reviewer, max_rounds=3):
            review = start_review(client, requirements)
            rounds = 0
            while review.status == "waiting" and rounds < max_rounds:
                rounds += 1
                try:
                    decision = reviewer(review)
                except TimeoutError:
                    decision = None
                if decision is None:
                    break
                review = resume_review(client, review, decision)
            return review
        """,
    ),
    Right(
        "gate",
        "solved from the text alone",
        code="""
        def gate(tools, call, costly, decisions, ledger):
            name = call["function"]["name"]
            arguments = call["function"]["arguments"]
            if name not in costly:
                return dispatch(tools, name, arguments)
            key = ticket(call)
            if key not in ledger:
                if key not in decisions or decisions[key] is None:
                    return None
                if decisions[key] is not True:
                    return DECLINED
                ledger[key] = UNCERTAIN
                ledger[key] = dispatch(tools, name, arguments)
            return ledger[key]
        """,
    ),
    Right(
        "resume_run",
        "solved from the text alone",
        code="""
        class History:
            def __init__(self, saved):
                self.messages = json.loads(saved)

            def __call__(self, status):
                return status, json.dumps(self.messages, indent=2)

            def replies(self):
                total = 0
                for message in self.messages:
                    if message["role"] == "assistant":
                        total += 1
                return total

        def resume_run(client, tools, saved, costly, decisions, ledger, max_turns=8):
            history = History(saved)
            schemas = []
            for tool in tools.values():
                schemas.append(schema_for(tool))
            while True:
                for call in unanswered(history.messages):
                    result = gate(tools, call, costly, decisions, ledger)
                    if result is None:
                        return history("waiting")
                    history.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                last = history.messages[-1]
                if last["role"] == "assistant" and not last.get("tool_calls"):
                    return history("answered")
                if history.replies() >= max_turns:
                    return history("turn_cap")
                response = client.chat.completions.create(
                    model=MODEL, messages=history.messages, tools=schemas
                )
                if response.choices[0].finish_reason == "length":
                    return history("cut_off")
                history.messages.append(response.choices[0].message.model_dump(exclude_none=True))
        """,
    ),
    Wrong(
        "trace_matrix",
        "items sorted",
        edit={
            "[item for item, keys in cited if key in keys]": "sorted(item for item, keys in cited if key in keys)"
        },
        says="in the draft's order",
    ),
    Wrong(
        "trace_matrix", "three digits only", edit={"\\d+": "\\d{3}"}, says="any number of digits"
    ),
    Wrong(
        "trace_matrix",
        "capitals ignored",
        edit={"key.strip()": "key.strip().upper()", "if key in keys": "if key.upper() in keys"},
        says="capitals and all",
    ),
    Wrong(
        "cover",
        "gives up on an unchanged draft",
        edit={
            "draft = ask_writer(client, requirements, draft, gaps(draft))": "if draft == (draft := ask_writer(client, requirements, draft, gaps(draft))): break"
        },
        says="comes back unchanged",
    ),
    Wrong(
        "cover",
        "always one request",
        edit={"range(max_requests)": "range(max_requests or 1)"},
        says="even the first",
    ),
    Wrong(
        "resume_review",
        "a repeated comment dropped",
        edit={
            "in decision.comments:": "in (c for c in decision.comments if c not in requirements.values()):"
        },
        says="made before",
    ),
    Wrong(
        "resume_review",
        "comments on an incomplete review taken",
        edit={
            'review.status != "waiting" or decision is None': 'decision is None or review.status not in ("waiting", decision.comments and "incomplete")'
        },
        says="Only a waiting review",
    ),
    Wrong(
        "run_review",
        "every OSError taken for silence",
        edit={"except TimeoutError": "except OSError"},
        says="reviewer's ConnectionError",
    ),
    Wrong(
        "run_review",
        "a failed revision hidden",
        edit={
            "review = resume_review(client, review, decision)": "try: review = resume_review(client, review, decision)\n        except Exception: break"
        },
        says="you hid its error",
    ),
    Wrong(
        "run_review",
        "always one round",
        edit={"range(max_rounds)": "range(max_rounds or 1)"},
        says="max_rounds was 0",
    ),
    Wrong(
        "gate",
        "an error forgotten",
        edit={
            "return ledger[key]": 'return ledger.pop(key) if ledger[key].startswith("Error in") else ledger[key]'
        },
        says="An error is a result too",
    ),
    Wrong(
        "gate",
        "a tool that is not costly declined",
        edit={
            "if name not in costly:": "if name not in costly and decisions.get(key) is not False:"
        },
        says="Look at `costly` first",
    ),
    Wrong(
        "resume_run",
        "an empty reply not taken for an answer",
        edit={
            'messages[-1]["role"] == "assistant"': 'messages[-1]["role"] == "assistant" and messages[-1].get("content")'
        },
        says="even if it has no text",
    ),
    Wrong(
        "resume_run",
        "the text beside calls dropped",
        edit={
            "model_dump(exclude_none=True))": 'model_dump(exclude_none=True))\n        if "tool_calls" in messages[-1]: messages[-1]["content"] = None'
        },
        says="its text as well as its calls",
    ),
    Wrong(
        "resume_run",
        "a cap of 0 taken for none",
        edit={">= max_turns": ">= (max_turns or 8)"},
        says="max_turns=0",
    ),
    Right(
        "trace_matrix",
        "solved again from the text alone",
        code=r"""
        from collections import defaultdict
        _ITEM = re.compile(r"^(?P<item>FS-\d+) \[(?P<ids>[^\]\n]*)\]", re.M)
        def trace_matrix(requirements, draft):
            cited = defaultdict(list)
            for m in _ITEM.finditer(draft):
                for key in dict.fromkeys(map(str.strip, m["ids"].split(","))):
                    cited[key].append(m["item"])
            return {key: cited[key] for key in requirements}
        """,
    ),
    Right(
        "cover",
        "solved again from the text alone",
        code="""
        def cover(client, requirements, draft="", max_requests=4):
            gaps = [k for k, items in trace_matrix(requirements, draft).items() if not items]
            if not gaps or max_requests <= 0:
                return draft, gaps
            return cover(client, requirements, ask_writer(client, requirements, draft, tuple(gaps)), max_requests - 1)
        """,
    ),
    Right(
        "resume_review",
        "solved again from the text alone",
        code="""
        def resume_review(client, review, decision):
            match review.status, decision:
                case "waiting", Decision(comments=[_, *_] as comments):
                    free = (k for n in count(1) if (k := f"RC-{n:03}") not in review.requirements)
                    wanted = {**review.requirements, **dict(zip(free, comments))}
                    draft, gaps = cover(client, wanted, draft=review.draft)
                    return Review("incomplete" if gaps else "waiting", wanted, draft, review.draft)
                case "waiting", Decision(approved=True):
                    return replace(review, status="approved")
            return replace(review)
        """,
    ),
    Right(
        "run_review",
        "solved again from the text alone",
        code="""
        from contextlib import suppress
        def run_review(client, requirements, reviewer, max_rounds=3):
            def ask(r):
                with suppress(TimeoutError):
                    return reviewer(r)
            review = start_review(client, dict(requirements))
            for _ in range(max_rounds):
                if review.status != "waiting" or (decision := ask(review)) is None:
                    break
                review = resume_review(client, review, decision)
            return review
        """,
    ),
    Right(
        "gate",
        "solved again from the text alone",
        code="""
        def gate(tools, call, costly, decisions, ledger):
            fn = call["function"]
            run = lambda: dispatch(tools, fn["name"], fn["arguments"])
            if fn["name"] not in costly:
                return run()
            key = ticket(call)
            try:
                return ledger[key]
            except KeyError:
                pass
            match decisions.get(key):
                case True:
                    ledger.update({key: UNCERTAIN})
                    ledger[key] = result = run()
                    return result
                case False:
                    return DECLINED
        """,
    ),
    Right(
        "resume_run",
        "solved again from the text alone",
        code="""
        def resume_run(client, tools, saved, costly, decisions, ledger, max_turns=8):
            history = json.loads(saved)
            def advance():
                for call in unanswered(history):
                    if (result := gate(tools, call, costly, decisions, ledger)) is None:
                        return "waiting"
                    history.append(dict(role="tool", tool_call_id=call["id"], content=result))
                if history[-1]["role"] == "assistant":
                    return "answered"
                if sum(m["role"] == "assistant" for m in history) >= max_turns:
                    return "turn_cap"
                [choice] = client.chat.completions.create(model=MODEL, messages=history, tools=list(map(schema_for, tools.values()))).choices
                if choice.finish_reason == "length":
                    return "cut_off"
                history.append(choice.message.to_dict(exclude_none=True))
            while not (status := advance()):
                pass
            return status, json.dumps(history, indent=1, ensure_ascii=False)
        """,
    ),
    Wrong(
        "resume_review",
        "`previous` lost on approval",
        edit={
            'replace(review, status="approved")': 'Review("approved", review.requirements, review.draft)'
        },
        says="`previous` to be 'An older draft.'",
    ),
    Wrong(
        "gate",
        "a refusal taken for no answer",
        edit={"decisions.get(key) is None": "not decisions.get(key)"},
        says="False is a refusal",
    ),
    Wrong(
        "gate",
        "the decision read before the ledger",
        edit={"key not in ledger": "key not in ledger or not decisions.get(key)"},
        says="whatever the decision is now",
    ),
]
