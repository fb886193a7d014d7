"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "66 tools.",
    "context_length_exceeded. Verdict: no report filed.",
    "The last 5: refused.",
    "What would you like me to do with them?",
    "Level 1: no report filed",
    "Level 2: no report filed",
    "Level 3: 6 of 6 mismatches reported",
    "cached with a clock in the system message",
]

ATTEMPTS = [
    Wrong(
        "measure",
        "schemas forgotten",
        edit={"(json.dumps(schemas))": '("[]")'},
        says="schemas are sent",
    ),
    Wrong(
        "measure",
        "arguments forgotten",
        edit={', call["function"]["arguments"]': ""},
        says="its arguments",
    ),
    Wrong("measure", "only the last of a role", edit={"]] += 3": "]] = 3"}, says="together"),
    Wrong(
        "measure", "None as content", edit={'"content") or ""': '"content", "")'}, says="TypeError"
    ),
    Right(
        "measure",
        "role by role",
        code="""
        def measure(messages, schemas):
            def size(m):
                functions = [c["function"] for c in m.get("tool_calls") or ()]
                calls = sum(estimate_tokens(f["name"]) + estimate_tokens(f["arguments"]) for f in functions)
                return 3 + calls + (estimate_tokens(m["content"]) if m.get("content") else 0)
            roles = ("tool", "assistant", "user", "system")
            sizes = {r: sum(size(m) for m in messages if m["role"] == r) for r in roles}
            return {**sizes, "schemas": estimate_tokens(json.dumps(list(schemas)))}
        """,
    ),
    Right(
        "measure",
        "a Counter",
        code="""
        from collections import Counter

        def measure(messages, schemas):
            total = Counter(schemas=estimate_tokens(json.dumps(schemas)), system=0, user=0, assistant=0, tool=0)
            for m in messages:
                total[m["role"]] += 3 + estimate_tokens(m.get("content") or "")
                for c in m.get("tool_calls") or ():
                    for key in ("name", "arguments"):
                        total[m["role"]] += estimate_tokens(c["function"][key])
            return total
        """,
    ),
    Wrong("split_history", "cuts anywhere", edit={'== "tool"': '== "never"'}, says="parts a call"),
    Wrong(
        "split_history", "steps back only once", edit={"while cut": "if cut"}, says="parts a call"
    ),
    Wrong(
        "split_history",
        "the goal dropped",
        edit={'index("user") + 1': 'index("user")'},
        says="the goal",
    ),
    Wrong(
        "split_history",
        "a head of two",
        edit={'[message["role"] for message in messages].index("user") + 1': "2"},
        says="first user",
    ),
    Wrong(
        "split_history",
        "the cut moves forward",
        edit={"cut > start and": "start < cut < len(messages) and", "cut -= 1": "cut += 1"},
        says="`keep` messages",
    ),
    Wrong(
        "split_history",
        "recent overlaps the head",
        edit={"max(start,": "max(0,"},
        says="none of the head",
    ),
    Right(
        "split_history",
        "moves messages across",
        code="""
        def split_history(messages, keep):
            old, head, recent = list(messages), [], []
            while not head or head[-1]["role"] != "user":
                head.append(old.pop(0))
            while old and (len(recent) < keep or recent[0]["role"] == "tool"):
                recent.insert(0, old.pop())
            return head, old, recent
        """,
    ),
    Right(
        "split_history",
        "the last safe cut",
        code="""
        def split_history(messages, keep):
            n = next(i for i, m in enumerate(messages, 1) if m["role"] == "user")
            rest = messages[n:]
            cut = max((i for i, m in enumerate(rest[: max(len(rest) - keep + 1, 0)]) if m["role"] != "tool"), default=0)
            return [messages[:n], rest[:cut], rest[cut:]]
        """,
    ),
    Wrong(
        "compact", "the goal dropped", edit={"[*head, summary,": "[summary,"}, says="goal is gone"
    ),
    Wrong(
        "compact", "the old thrown away", edit={"summary, *recent": "*recent"}, says="One summary"
    ),
    Wrong(
        "compact",
        "summarised without the task",
        edit={"[*head, *old,": "[*old,"},
        says="lacks the task",
    ),
    Wrong(
        "compact",
        "a cut-off summary trusted",
        edit={'choice.finish_reason == "length" or ': ""},
        says="cut off",
    ),
    Wrong(
        "compact",
        "the instruction ignored",
        edit={'"content": instruction': '"content": SUMMARISE'},
        says="`instruction`",
    ),
    Wrong(
        "compact",
        "the earlier summary left out",
        edit={"*old, {": '*[m for m in old if m["role"] == "tool" or m.get("tool_calls")], {'},
        says="was lost",
    ),
    Right(
        "compact",
        "the history as JSON, and the summary as a user message",
        code="""
        def compact(client, messages, keep, instruction=SUMMARISE):
            head, old, recent = split_history(messages, keep)
            if old:
                prompt = f"{json.dumps(head + old)}\\n\\n{instruction}"
                [c] = client.chat.completions.create(model=MODEL, messages=[dict(role="user", content=prompt)]).choices
                if c.finish_reason == "stop" and c.message.content:
                    old = [dict(role="user", content="Summary of earlier work: " + c.message.content)]
            return head + old + recent
        """,
    ),
    Right(
        "compact",
        "a transcript, and the summary as a system message",
        edit={
            "*old, {": '{"role": "user", "content": "\\n".join(m["role"] + ": " + str(m.get("content")) + str(m.get("tool_calls", "")) for m in old)}, {',
            '"role": "assistant"': '"role": "system"',
        },
    ),
    Wrong(
        "ResultStore",
        "offloaded data lost",
        edit={"[handle] = text": "[handle] = text[:100]"},
        says="data is lost",
    ),
    Wrong(
        "ResultStore",
        "one handle for all",
        edit={"len(self.results) + 1": "1"},
        says="its own handle",
    ),
    Wrong(
        "ResultStore",
        "no handle in the preview",
        edit={" with {handle}": ""},
        says="lacks its handle",
    ),
    Wrong(
        "ResultStore",
        "a bad handle passes",
        edit={"self.results[handle].split": 'self.results.get(handle, "").split'},
        says="LookupError",
    ),
    Wrong("ResultStore", "find ignored", edit={" if find in line": ""}, says="contains `find`"),
    Right(
        "ResultStore",
        "a list, and the handle first",
        code="""
        class ResultStore:
            def __init__(self, longest=400):
                self.longest, self.kept = longest, []

            def stash(self, text):
                if len(text) > self.longest:
                    self.kept.append(text)
                    return f"(fetch 'result-{len(self.kept)}' for more) {text[:150]}"
                return text

            def fetch(self, handle: str, find: str = ""):
                "Get more."
                text = self.kept[int(handle.removeprefix("result-")) - 1]
                return "\\n".join(x for x in text.splitlines() if find in x) if find else text
        """,
    ),
    Right(
        "ResultStore",
        "the preview in a tag",
        edit={
            'f"{text[:100]}... [{len(text)} characters in all. Use fetch with {handle}.]"': 'f"<preview fetch={handle}>{text[:100]}</preview>"'
        },
    ),
    Wrong("pick_tools", "all tools sent", edit={"[:most]": ""}, says="only the nearest"),
    Wrong("pick_tools", "the farthest", edit={"-scores[name]": "scores[name]"}, says="highest"),
    Wrong("pick_tools", "names alone", edit={": {inspect.getdoc(tool)}": ""}, says="docstring"),
    Wrong("pick_tools", "docstrings alone", edit={"{name}: {inspect": "{inspect"}, says="name"),
    Right(
        "pick_tools",
        "two requests and a heap",
        code="""
        import heapq

        def pick_tools(client, tools, task, most):
            def embed(what):
                return [d.embedding for d in client.embeddings.create(model=EMBEDDING_MODEL, input=what).data]
            [query] = embed(task)
            vectors = dict(zip(tools, embed([f"Tool {n.replace('_', ' ')}. Description: {f.__doc__}" for n, f in tools.items()])))
            return dict(heapq.nlargest(most, tools.items(), key=lambda pair: dot(query, vectors[pair[0]])))
        """,
    ),
    Right(
        "pick_tools",
        "whole schemas",
        edit={'f"{name}: {inspect.getdoc(tool)}"': "json.dumps(schema_for(tool))"},
    ),
    Wrong(
        "run_harness",
        "all tools sent",
        edit={"pick_tools(client, tools, task, settings.most_tools)": "tools"},
        says="tools sent",
    ),
    Wrong(
        "run_harness", "no way to fetch", edit={', "fetch": store.fetch': ""}, says="out of reach"
    ),
    Wrong(
        "run_harness",
        "fetched text offloaded again",
        edit={'!= "fetch"': '!= ""'},
        says="what fetch returns",
    ),
    Wrong("run_harness", "nothing offloaded", edit={'!= "fetch"': '== ""'}, says="whole sheet"),
    Wrong(
        "run_harness",
        "the compacted history unused",
        edit={"messages = compact(": "compact("},
        says="what compact returns",
    ),
    Wrong(
        "run_harness",
        "schemas not measured",
        edit={"measure(messages, schemas)": "measure(messages, [])"},
        says="with its schemas",
    ),
    Wrong(
        "run_harness",
        "compacts a copy on every turn",
        edit={
            "        if sum(": "        sent = messages\n        if sum(",
            "messages = compact(": "sent = compact(",
            "messages=messages": "messages=sent",
        },
        says="Go on from the compacted",
    ),
    Wrong(
        "run_harness",
        "tools that were not picked still run",
        edit={
            "    store = R": "    every = tools\n    store = R",
            "answer_calls(tools,": "answer_calls({**every, **tools},",
        },
        says="not picked",
    ),
    Right(
        "run_harness",
        "a while loop over dispatch",
        code="""
        def run_harness(client, tools, task, settings, system=SYSTEM):
            shelf = ResultStore(longest=settings.longest)
            mine = dict(fetch=shelf.fetch, **pick_tools(client, tools, task, settings.most_tools))
            specs = list(map(schema_for, mine.values()))
            log, used = [dict(role="system", content=system), dict(role="user", content=task)], 0
            while used < settings.max_turns:
                if settings.budget < sum(measure(log, specs).values()):
                    log[:] = compact(client, log, keep=settings.keep, instruction=settings.instruction)
                [c] = client.chat.completions.create(model=MODEL, messages=log, tools=specs).choices
                used += 1
                if c.finish_reason != "tool_calls":
                    return Outcome("answered", used, c.message.content) if c.finish_reason == "stop" else Outcome("cut_off", used)
                log.append(c.message.model_dump())
                for call in c.message.tool_calls:
                    text = dispatch(mine, call.function.name, call.function.arguments)
                    text = text if call.function.name == "fetch" else shelf.stash(text)
                    log.append(dict(role="tool", tool_call_id=call.id, content=text))
            return Outcome("turn_cap", used)
        """,
    ),
    Right(
        "run_harness",
        "run_agent itself, behind a client that manages the context",
        code="""
        from types import SimpleNamespace as NS

        def run_harness(client, tools, task, settings, system=SYSTEM):
            store, fetches, seen = ResultStore(settings.longest), set(), set()

            def create(model, messages, tools):
                messages[:] = [m if isinstance(m, dict) else m.to_dict() for m in messages]
                for m in messages:
                    fetches.update(c["id"] for c in m.get("tool_calls", []) if c["function"]["name"] == "fetch")
                    if m["role"] == "tool" and m["tool_call_id"] not in fetches | seen:
                        seen.add(m["tool_call_id"])
                        m["content"] = store.stash(m["content"])
                if sum(measure(messages, tools).values()) > settings.budget:
                    messages[:] = compact(client, messages, settings.keep, settings.instruction)
                return client.chat.completions.create(model=model, messages=messages, tools=tools)

            few = {**pick_tools(client, tools, task, settings.most_tools), "fetch": store.fetch}
            return run_agent(NS(chat=NS(completions=NS(create=create))), few, task, system, settings.max_turns)
        """,
    ),
    Wrong(
        "measure",
        "the schemas as a repr",
        edit={"(json.dumps(schemas))": "(str(schemas))"},
        says="json.dumps",
    ),
    Wrong("ResultStore", "no word of fetch", edit={"Use fetch with ": ""}, says="use fetch"),
    Wrong(
        "ResultStore",
        "the last newline lost",
        edit={'split("\\n")': "splitlines()"},
        says="newline",
    ),
    Wrong("ResultStore", "fetch without types", edit={"handle: str": "handle"}, says="Annotate"),
    Wrong(
        "ResultStore",
        "fetch without a docstring",
        edit={'"""Read a stored': "# Read a stored"},
        says="no docstring",
    ),
    Wrong(
        "run_harness",
        "`longest` ignored",
        edit={"ResultStore(settings.longest)": "ResultStore()"},
        says="`longest`",
    ),
    Right(
        "measure",
        "solved from the text alone",
        code="""
        import numpy as np
        def measure(messages, schemas):
            e = estimate_tokens
            c = lambda m: 3 + e(m.get("content") or "") + sum(e(t["function"][k]) for t in m.get("tool_calls") or [] for k in ("name", "arguments"))
            return {"schemas": e(json.dumps(schemas))} | {r: np.sum([c(m) for m in messages if m["role"] == r], dtype=int) for r in "system user assistant tool".split()}
        """,
    ),
    Right(
        "split_history",
        "solved from the text alone",
        code="""
        def split_history(messages, keep):
            r = [m["role"] for m in messages]; h = r.index("user") + 1
            j = max([h] + [i for i in range(h, len(r) - keep + 1) if r[i] != "tool"])
            return messages[:h], messages[h:j], messages[j:]
        """,
    ),
    Right(
        "compact",
        "solved from the text alone",
        code=r"""
        def compact(client, messages, keep, instruction=SUMMARISE):
            h, o, r = split_history(messages, keep); U = lambda s: [dict(role="user", content=s)]
            c = o and client.chat.completions.create(model=MODEL, messages=U(f"{json.dumps(h + o)}\n{instruction}")).choices[0]
            return h + [dict(role="assistant", content=c.message.content)] + r if c and c.message.content and c.finish_reason != "length" else messages[:]
        """,
    ),
    Right(
        "ResultStore",
        "solved from the text alone",
        code=r"""
        class ResultStore:
            def __init__(self, longest=400): self.longest, self.results = longest, {}
            def stash(self, text):
                if len(text) <= self.longest: return text
                self.results[h := f"result-{len(self.results) + 1}"] = text
                return f"{text[:100]}...fetch({h!r})"
            def fetch(self, handle: str, find: str = "") -> str:
                "Read a stored result by its handle. Give `find` to get only the lines that contain it."
                return "\n".join(l for l in self.results[handle].split("\n") if find in l)
        """,
    ),
    Right(
        "pick_tools",
        "solved from the text alone",
        code="""
        import numpy as np
        def pick_tools(client, tools, task, most):
            T = [*tools.items()]
            E = np.array([d.embedding for d in client.embeddings.create(model=EMBEDDING_MODEL, input=[task] + [f"{n}: {inspect.getdoc(f)}" for n, f in T]).data])
            return dict(T[i] for i in np.argsort(E[1:] @ E[0])[::-1][:most])
        """,
    ),
    Right(
        "run_harness",
        "solved from the text alone",
        code="""
        def run_harness(client, tools, task, settings, system=SYSTEM):
            s = settings; st = ResultStore(s.longest)
            T = dict(fetch=st.fetch, **pick_tools(client, tools, task, s.most_tools)); S = [*map(schema_for, T.values())]
            M = [dict(role=r, content=c) for r, c in [("system", system), ("user", task)]]
            for t in range(1, s.max_turns + 1):
                M = compact(client, M, s.keep, s.instruction) if sum(measure(M, S).values()) > s.budget else M
                c = client.chat.completions.create(model=MODEL, messages=M, tools=S).choices[0]
                if c.finish_reason == "length": return Outcome("cut_off", t)
                if not (K := c.message.tool_calls): return Outcome("answered", t, c.message.content or "")
                M += [c.message.to_dict()] + [a if k.function.name == "fetch" else a | {"content": st.stash(a["content"])} for k, a in zip(K, answer_calls(T, K))]
            return Outcome("turn_cap", s.max_turns)
        """,
    ),
    Right(
        "split_history",
        "a deep copy and a deque",
        code="""
        from collections import deque
        def split_history(messages, keep):
            import copy
            ms = copy.deepcopy(messages)
            n = [m["role"] for m in ms].index("user") + 1
            old, recent = ms[n:], deque()
            while old and (len(recent) < keep or recent[0]["role"] == "tool"):
                recent.appendleft(old.pop())
            return ms[:n], old, list(recent)
        """,
    ),
    Right(
        "compact",
        "a stripped summary in tags",
        code="""
        def compact(client, messages, keep, instruction=SUMMARISE):
            head, old, recent = split_history(messages, keep)
            if not old:
                return list(messages)
            c = client.chat.completions.create(model=MODEL, messages=[*head, *old, {"role": "user", "content": instruction}]).choices[0]
            text = (c.message.content or "").strip()
            if not text or c.finish_reason == "length":
                return list(messages)
            return [*head, {"role": "system", "content": f"<summary>{text}</summary>"}, *recent]
        """,
    ),
    Right(
        "ResultStore",
        "a dataclass",
        code=r'''
        from dataclasses import field
        @dataclass
        class ResultStore:
            longest: int = 400
            results: dict = field(default_factory=dict)
            def stash(self, text):
                if len(text) <= self.longest:
                    return text
                handle = f"result-{len(self.results) + 1}"
                self.results[handle] = text
                return f"[fetch({handle!r}) for all {len(text)} chars] {text[:100]}"
            def fetch(self, handle: str, find: str = "") -> str:
                """Read a stored result by its handle. Give `find` to get only the lines that contain it."""
                text = self.results[handle]
                return "\n".join(filter(lambda l: find in l, text.splitlines())) if find else text
        ''',
    ),
    Right(
        "pick_tools",
        "the task last, and vectors sorted by index",
        code="""
        import heapq
        def pick_tools(client, tools, task, most):
            texts = [f"{n}: {inspect.getdoc(f) or ''}" for n, f in tools.items()]
            *vs, q = (d.embedding for d in sorted(client.embeddings.create(model=EMBEDDING_MODEL, input=[*texts, task], encoding_format="float").data, key=lambda d: d.index))
            score = dict(zip(tools, (dot(q, v) for v in vs)))
            return {n: tools[n] for n in heapq.nlargest(most, score, key=score.get)}
        """,
    ),
    Right(
        "run_harness",
        "one call at a time",
        code="""
        def run_harness(client, tools, task, settings, system=SYSTEM):
            store = ResultStore(longest=settings.longest)
            kit = {"fetch": store.fetch, **pick_tools(client, tools, task, most=settings.most_tools)}
            schemas = [*map(schema_for, kit.values())]
            ms = [{"role": "system", "content": system}, {"role": "user", "content": task}]
            for n in range(1, settings.max_turns + 1):
                if sum(measure(ms, schemas).values()) > settings.budget:
                    ms = compact(client, ms, keep=settings.keep, instruction=settings.instruction)
                c = client.chat.completions.create(model=MODEL, messages=ms, tools=schemas).choices[0]
                if c.finish_reason == "length": return Outcome("cut_off", n)
                if not (calls := c.message.tool_calls): return Outcome("answered", n, c.message.content or "")
                ms = [*ms, c.message.model_dump()]
                for call in calls:
                    [r] = answer_calls(kit, [call])
                    ms.append(r if call.function.name == "fetch" else r | {"content": store.stash(r["content"])})
            return Outcome("turn_cap", settings.max_turns)
        """,
    ),
    Wrong(
        "measure",
        "no schemas taken to be free",
        edit={"(json.dumps(schemas))": "(json.dumps(schemas)) if schemas else 0"},
        says="With no schemas",
    ),
    Wrong(
        "measure",
        "the texts joined",
        edit={"sum(map(estimate_tokens, texts))": 'estimate_tokens("".join(texts))'},
        says="rounds up",
    ),
    Wrong(
        "compact",
        "the system message left out",
        edit={"[*head, *old,": "[head[-1], *old,"},
        says="lacks the system message",
    ),
    Wrong(
        "compact",
        "a transcript without the calls",
        edit={"*old, {": '{"role": "user", "content": str([m["content"] for m in old])}, {'},
        says="old tool call",
    ),
    Wrong(
        "compact",
        "None as content",
        edit={"not choice.message.content": "not choice.message.content.strip()"},
        says="content is None",
    ),
    Wrong(
        "ResultStore",
        "a repeat shares its handle",
        edit={"len(self.results) + 1": "len({*self.results.values(), text})"},
        says="even a repeat",
    ),
    Wrong(
        "ResultStore",
        "find stripped",
        edit={"if find in": "if find.strip() in"},
        says="Spaces count",
    ),
    Wrong(
        "ResultStore",
        "everything when nothing is found",
        edit={"if find in line)": "if find in line) or self.results[handle]"},
        says="none of them",
    ),
    Wrong(
        "pick_tools",
        "only the first line",
        edit={"getdoc(tool)}": "getdoc(tool).splitlines()[0]}"},
        says="whole docstring",
    ),
    Wrong(
        "pick_tools",
        "a floor",
        edit={"[:most]}": "[:most] if scores[name] > 0}"},
        says="Only `most`",
    ),
    Wrong(
        "run_harness",
        "errors exempt",
        edit={'!= "fetch"': '!= "fetch" and not result["content"].startswith("Error")'},
        says="What weigh gave",
    ),
    Wrong(
        "run_harness",
        "any name with fetch in it exempt",
        edit={'call.function.name != "fetch"': '"fetch" not in call.function.name'},
        says="What fetch_page gave",
    ),
    Wrong(
        "run_harness",
        "the text beside calls lost",
        edit={"message.to_dict()": 'message.to_dict() | {"content": None}'},
        says="whole reply",
    ),
]
