"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "Units ordered: 300",
    "Units ordered: 0",
    "Order(order_id='RO-1', sku='ABC-1', quantity=22)",
    "Ended    answered after 3 turns",
    "Ended    cancelled after 1 turn",
    "Read 12 of",
    "Ended    dropped after 2 turns",
    'create_restock_order(sku="DEF-2", quantity=28)\nEnded',
    "Orders: []",
]

ATTEMPTS = [
    Wrong(
        "assemble",
        "deltas joined across different calls",
        edit={"setdefault(piece.index,": "setdefault(piece.index if piece.id else max(calls),"},
        says="with its `index`",
    ),
    Wrong(
        "assemble",
        "a finish reason made up",
        edit={"values()), finish_reason)": 'values()), finish_reason or "stop")'},
        says="not whole",
    ),
    Wrong(
        "assemble",
        "every chunk taken to have a choice",
        edit={
            "(choice for chunk in chunks for choice in chunk.choices)": "(c.choices[0] for c in chunks)"
        },
        says="no choices",
    ),
    Wrong(
        "assemble",
        "only the first piece of a chunk",
        edit={"choice.delta.tool_calls or []": "(choice.delta.tool_calls or [])[:1]"},
        says="crowded chunks",
    ),
    Right(
        "assemble",
        "gathers first, then sorts by index",
        code="""
        def assemble(chunks):
            choices = [chunk.choices[0] for chunk in chunks if chunk.choices]
            pieces = [p for c in choices for p in c.delta.tool_calls or ()]
            calls = []
            for index in sorted({p.index for p in pieces}):
                mine = [p for p in pieces if p.index == index and p.function]
                arguments = "".join(p.function.arguments or "" for p in mine)
                calls.append(ToolCall(mine[0].id, mine[0].function.name, arguments))
            reason = next((c.finish_reason for c in choices if c.finish_reason), None)
            return Reply("".join(c.delta.content or "" for c in choices), calls, reason)
        """,
    ),
    Right(
        "assemble",
        "grows one reply, from dicts",
        code="""
        def assemble(chunks):
            reply = Reply("", [], None)
            for chunk in chunks:
                for choice in chunk.model_dump(exclude_none=True)["choices"]:
                    reply.finish_reason = choice.get("finish_reason", reply.finish_reason)
                    reply.text += choice["delta"].get("content", "")
                    for p in choice["delta"].get("tool_calls", []):
                        if "id" in p:
                            reply.calls.append(ToolCall(p["id"], p["function"]["name"], ""))
                        reply.calls[p["index"]].arguments += p.get("function", {}).get("arguments", "")
            return reply
        """,
    ),
    Wrong(
        "stream_reply",
        "events held back until the end",
        edit={"async for chunk in stream:": "for chunk in [c async for c in stream]:"},
        says="held back",
    ),
    Wrong(
        "stream_reply",
        "the connection left open",
        edit={"async with stream:": "if stream:"},
        says="still open",
    ),
    Wrong(
        "stream_reply",
        "a cancelled stream still read",
        edit={
            "async with stream:": "try:",
            "    yield assemble": "    finally:\n        chunks += [c async for c in stream]\n    yield assemble",
        },
        says="still read",
    ),
    Wrong(
        "stream_reply",
        "empty text yielded",
        edit={"delta.content):": "delta.content) is not None:"},
        says="no text",
    ),
    Right(
        "stream_reply",
        "try and finally, with usage",
        code="""
        async def stream_reply(client, messages, schemas):
            stream = await client.chat.completions.create(
                model="any", messages=messages, tools=schemas, stream=True,
                stream_options={"include_usage": True},
            )
            kept = []
            try:
                while (chunk := await anext(stream, None)) is not None:
                    kept.append(chunk)
                    if text := assemble([chunk]).text:
                        yield Text(text)
                yield assemble(kept)
            finally:
                await stream.close()
        """,
    ),
    Right(
        "stream_reply",
        "aclosing round the stream",
        edit={"async with stream:": "async with aclosing(stream):"},
    ),
    Wrong(
        "run_together",
        "one at a time",
        code="""
        async def run_together(tools, calls):
            for call in calls:
                yield Finished(call, await dispatch_async(tools, call))
        """,
        says="one at a time",
    ),
    Wrong(
        "run_together",
        "results held back by gather",
        edit={
            "asyncio.as_completed(tasks)": "await asyncio.gather(*tasks)",
            "await soonest": "soonest",
        },
        says="held back",
    ),
    Wrong(
        "run_together",
        "results paired with calls by position",
        edit={
            "soonest in asyncio.as_completed(tasks)": "call, soonest in zip(calls, asyncio.as_completed(tasks))",
            "await soonest": "Finished(call, (await soonest).result)",
        },
        says="its own call",
    ),
    Wrong(
        "run_together", "tasks left running", edit={"task.cancel()": "pass"}, says="not cancelled"
    ),
    Right(
        "run_together",
        "asyncio.wait, and waits for the cancelled",
        code="""
        async def run_together(tools, calls):
            running = {asyncio.ensure_future(dispatch_async(tools, c)): c for c in calls}
            try:
                while running:
                    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in done:
                        yield Finished(running.pop(task), task.result())
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)
        """,
    ),
    Right(
        "run_together",
        "a queue",
        code="""
        async def run_together(tools, calls):
            queue = asyncio.Queue()

            async def work(call):
                queue.put_nowait(Finished(call, await dispatch_async(tools, call)))

            everything = asyncio.gather(*map(work, calls))
            try:
                for _ in calls:
                    yield await queue.get()
            finally:
                everything.cancel()
        """,
    ),
    Wrong(
        "batches",
        "a read joins a write",
        edit={" and groups[-1][-1].name in read_only": ""},
        says="must wait",
    ),
    Wrong(
        "batches",
        "all the reads first",
        edit={
            "for call in calls": "for call in sorted(calls, key=lambda c: c.name not in read_only)"
        },
        says="must wait",
    ),
    Wrong(
        "batches",
        "writes grouped too",
        edit={
            "call.name in read_only and groups[-1][-1].name in read_only": "(call.name in read_only) == (groups[-1][-1].name in read_only)"
        },
        says="shares with nothing",
    ),
    Right(
        "batches",
        "groupby",
        code="""
        from itertools import groupby

        def batches(calls, read_only):
            out = []
            for safe, run in groupby(calls, lambda call: call.name in read_only):
                out += [list(run)] if safe else [[call] for call in run]
            return out
        """,
    ),
    Right(
        "batches",
        "drops the empty ones afterwards",
        code="""
        def batches(calls, read_only):
            out = [[]]
            for call in calls:
                if call.name in read_only:
                    out[-1].append(call)
                else:
                    out += [[call], []]
            return [batch for batch in out if batch]
        """,
    ),
    Wrong(
        "stream_agent",
        "a cut stream taken as complete",
        edit={'in (None, "length")': '== "length"'},
        says="Only its finish reason",
    ),
    Wrong(
        "stream_agent",
        "a dropped stream's calls run because they parse",
        edit={'in (None, "length")': 'in (None, "length") and not reply.calls'},
        says="ran a call",
    ),
    Wrong(
        "stream_agent",
        "text held back until the end",
        edit={"async for event in events:": "for event in [e async for e in events]:"},
        says="held back",
    ),
    Wrong(
        "stream_agent",
        "results held back until the end",
        edit={"async for done in results:": "for done in [e async for e in results]:"},
        says="held back",
    ),
    Wrong(
        "stream_agent",
        "the inner generator left open",
        edit={
            "async with aclosing(stream_reply(client, messages, schemas)) as events:": "if events := stream_reply(client, messages, schemas):"
        },
        says="still open",
    ),
    Wrong(
        "stream_agent",
        "the tools left running",
        edit={
            "async with aclosing(run_together(tools, batch)) as results:": "if results := run_together(tools, batch):"
        },
        says="not cancelled",
    ),
    Wrong(
        "stream_agent",
        "writes overlapped",
        edit={"batches(reply.calls, read_only)": "[reply.calls]"},
        says="each order has one of its own",
    ),
    Right(
        "stream_agent",
        "results in the order of the calls, and an exit stack",
        code="""
        from contextlib import AsyncExitStack

        async def stream_agent(client, tools, task, read_only=(), max_turns=8):
            log = [dict(role="system", content=SYSTEM), dict(role="user", content=task)]
            turns, ending = 0, None
            async with AsyncExitStack() as stack:
                def opened(generator):
                    stack.push_async_callback(generator.aclose)
                    return generator

                while ending is None:
                    turns += 1
                    async for last in opened(stream_reply(client, log, [*map(schema_for, tools.values())])):
                        yield last
                    reason = {None: "dropped", "length": "cut_off"}.get(last.finish_reason)
                    if reason:
                        ending = Ended(reason, turns)
                    elif not last.calls:
                        ending = Ended("answered", turns, last.text)
                    elif turns == max_turns:
                        ending = Ended("turn_cap", turns)
                    else:
                        results = {}
                        for batch in batches(last.calls, read_only):
                            for call in batch:
                                yield Started(call)
                            async for event in opened(run_together(tools, batch)):
                                results[event.call.id] = event.result
                                yield event
                        log.append(last.as_message())
                        log += [dict(role="tool", tool_call_id=c.id, content=results[c.id]) for c in last.calls]
            yield ending
        """,
    ),
    Right(
        "stream_agent",
        "assembles the assistant turn without its text",
        edit={"reply.as_message()": '{**reply.as_message(), "content": None}'},
    ),
    Wrong(
        "supervise",
        "each delta judged alone",
        edit={"text += event.text": "text = event.text"},
        says="Join the deltas",
    ),
    Wrong(
        "supervise",
        "text carried from reply to reply",
        edit={'text, turn = "", turn + 1': "turn += 1"},
        says="start again",
    ),
    Wrong(
        "supervise",
        "a cancelled stream still read",
        edit={"break": "[each async for each in events]\n                    break"},
        says="still read",
    ),
    Wrong(
        "supervise",
        "break without a close",
        edit={"async with aclosing(events):": "if events:"},
        says="still open",
    ),
    Right(
        "supervise",
        "closes by hand",
        code="""
        async def supervise(events, looks_wrong):
            replies = [[]]
            try:
                async for event in events:
                    yield event
                    match event:
                        case Reply():
                            replies.append([])
                        case Text(text):
                            replies[-1].append(text)
                            if looks_wrong("".join(replies[-1])):
                                await events.aclose()
                                yield Ended("cancelled", len(replies))
            finally:
                await events.aclose()
        """,
    ),
    Right(
        "supervise",
        "a flag, and anext",
        code="""
        async def supervise(events, looks_wrong):
            said, whole, bad = "", 0, False
            async with aclosing(events):
                while not bad and (event := await anext(events, None)):
                    whole += isinstance(event, Reply)
                    said = said + event.text if isinstance(event, Text) else ""
                    bad = bool(said) and looks_wrong(said)
                    yield event
            if bad:
                yield Ended(reason="cancelled", turns=whole + 1)
        """,
    ),
    Right(
        "assemble",
        "solved from the text alone",
        code="""
        def assemble(chunks):
            parts, slots, finish = [], {}, None
            for chunk in chunks:
                match chunk.choices:
                    case []:
                        continue
                    case [choice, *_]:
                        parts.append(choice.delta.content or "")
                        finish = choice.finish_reason or finish
                        for piece in choice.delta.tool_calls or []:
                            if piece.index not in slots:
                                slots[piece.index] = ToolCall(piece.id, piece.function.name, "")
                            slots[piece.index].arguments += getattr(piece.function, "arguments", None) or ""
            return Reply("".join(parts), list(slots.values()), finish)
        """,
    ),
    Right(
        "stream_reply",
        "solved from the text alone",
        code="""
        async def stream_reply(client, messages, schemas):
            stream = await client.chat.completions.create(
                model=MODEL, messages=messages, tools=schemas, stream=True
            )
            seen = []
            try:
                async for chunk in stream:
                    seen.append(chunk)
                    match chunk.choices:
                        case [choice, *_] if choice.delta.content:
                            yield Text(choice.delta.content)
            finally:
                await stream.close()
            yield assemble(seen)
        """,
    ),
    Wrong(
        "run_together",
        "a yield inside a TaskGroup",
        code="""
        async def run_together(tools, calls):
            queue = asyncio.Queue()

            async def work(call):
                queue.put_nowait(Finished(call, await dispatch_async(tools, call)))

            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(work(call)) for call in calls]
                try:
                    for _ in calls:
                        yield await queue.get()
                finally:
                    for task in tasks:
                        task.cancel()
        """,
        says="inside a `TaskGroup`",
    ),
    Right(
        "run_together",
        "a queue, and a TaskGroup that never sees the GeneratorExit",
        code="""
        async def run_together(tools, calls):
            queue = asyncio.Queue()

            async def work(call):
                queue.put_nowait(Finished(call, await dispatch_async(tools, call)))

            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(work(call)) for call in calls]
                try:
                    for _ in calls:
                        yield await queue.get()
                except GeneratorExit:
                    for task in tasks:
                        task.cancel()
        """,
    ),
    Right(
        "batches",
        "solved from the text alone",
        code="""
        def batches(calls, read_only):
            out = []
            for call in calls:
                match out:
                    case [*_, [first, *_] as last] if first.name in read_only and call.name in read_only:
                        last.append(call)
                    case _:
                        out.append([call])
            return out
        """,
    ),
    Right(
        "stream_agent",
        "solved from the text alone",
        code="""
        async def stream_agent(client, tools, task, read_only=(), max_turns=8):
            schemas = [schema_for(tool) for tool in tools.values()]
            messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task}]
            inner = None
            try:
                for turn in range(1, max_turns + 1):
                    inner = stream_reply(client, messages, schemas)
                    async for event in inner:
                        yield event
                    match event:
                        case Reply(finish_reason=None):
                            yield Ended("dropped", turn)
                            return
                        case Reply(finish_reason="length"):
                            yield Ended("cut_off", turn)
                            return
                        case Reply(calls=[], text=text):
                            yield Ended("answered", turn, text)
                            return
                    messages.append(event.as_message())
                    for batch in batches(event.calls, read_only):
                        for call in batch:
                            yield Started(call)
                        inner = run_together(tools, batch)
                        async for done in inner:
                            messages.append(
                                {"role": "tool", "tool_call_id": done.call.id, "content": done.result}
                            )
                            yield done
                yield Ended("turn_cap", max_turns)
            finally:
                if inner is not None:
                    await inner.aclose()
        """,
    ),
    Right(
        "supervise",
        "solved from the text alone",
        code="""
        async def supervise(events, looks_wrong):
            text, replies = "", 0
            try:
                async for event in events:
                    yield event
                    match event:
                        case Text(text=more):
                            text += more
                            if looks_wrong(text):
                                break
                        case Reply():
                            text, replies = "", replies + 1
                else:
                    return
            finally:
                await events.aclose()
            yield Ended("cancelled", replies + 1)
        """,
    ),
    Wrong(
        "run_together",
        "dispatch_async not awaited",
        edit={"await dispatch_async": "dispatch_async"},
        says="Await `dispatch_async`",
    ),
    Wrong(
        "assemble",
        "the text stripped",
        edit={"Reply(text,": "Reply(text.strip(),"},
        says="spaces and repeats",
    ),
    Wrong(
        "assemble",
        "blank deltas dropped",
        edit={
            'text += choice.delta.content or ""': 'text += choice.delta.content if (choice.delta.content or "").strip() else ""'
        },
        says="spaces and repeats",
    ),
    Wrong(
        "assemble",
        "arguments made up",
        edit={
            "list(calls.values())": '[ToolCall(c.id, c.name, c.arguments or "{}") for c in calls.values()]'
        },
        says="add nothing of your own",
    ),
    Wrong(
        "stream_reply",
        "blank deltas dropped",
        edit={"delta.content):": "delta.content) and text.strip():"},
        says="A space is text too",
    ),
    Wrong(
        "stream_reply",
        "text beside a call dropped",
        edit={"delta.content):": "delta.content) and not chunk.choices[0].delta.tool_calls:"},
        says="share a chunk",
    ),
    Wrong(
        "stream_reply",
        "text beside the finish reason dropped",
        edit={"delta.content):": "delta.content) and not chunk.choices[0].finish_reason:"},
        says="share a chunk",
    ),
    Wrong(
        "run_together",
        "calls that are alike run once",
        edit={
            "for call in calls]": "for call in {(c.name, c.arguments): c for c in calls}.values()]"
        },
        says="still two calls",
    ),
    Wrong(
        "stream_agent",
        '"stop" taken for an answer',
        edit={"if not reply.calls:": 'if reply.finish_reason == "stop":'},
        says="Look at `reply.calls`",
    ),
    Wrong(
        "stream_agent",
        "an empty answer given as None",
        edit={"turn, reply.text)": "turn, reply.text or None)"},
        says="An answer with no text",
    ),
    Wrong(
        "supervise",
        "results counted as turns",
        edit={"isinstance(event, Reply)": "isinstance(event, Finished)"},
        says="Count each `Reply`",
    ),
    Wrong(
        "supervise",
        "a reply with no text not counted",
        edit={"turn + 1": "turn + bool(text)"},
        says="two calls and no text",
    ),
    Right(
        "assemble",
        "solved again from the text alone",
        code="""
        from itertools import groupby
        def assemble(chunks):
            choices = [c.choices[0] for c in chunks if c.choices]
            pieces = sorted((p for c in choices for p in c.delta.tool_calls or ()), key=lambda p: p.index)
            calls = []
            for _, group in groupby(pieces, lambda p: p.index):
                group = list(group)
                calls.append(ToolCall(group[0].id, group[0].function.name, "".join(p.function.arguments or "" for p in group if p.function)))
            return Reply("".join(c.delta.content or "" for c in choices), calls, next((c.finish_reason for c in choices if c.finish_reason), None))
        """,
    ),
    Right(
        "stream_reply",
        "solved again from the text alone",
        code="""
        async def stream_reply(client, messages, schemas, *, model=MODEL):
            seen = []
            extra = {"tools": schemas} if schemas else {}
            stream = await client.chat.completions.create(model=model, messages=list(messages), stream=True, stream_options={"include_usage": True}, **extra)
            try:
                async for chunk in stream:
                    seen.append(chunk)
                    for choice in chunk.choices[:1]:
                        if choice.delta.content:
                            yield Text(choice.delta.content)
            finally:
                await stream.close()
            yield assemble(seen)
        """,
    ),
    Right(
        "stream_agent",
        "solved again from the text alone",
        code="""
        async def stream_agent(client, tools, task, read_only=(), max_turns=8):
            history = [dict(role="system", content=SYSTEM), dict(role="user", content=task)]
            schemas = [*map(schema_for, tools.values())]
            for turn in range(1, max_turns + 1):
                async with aclosing(stream_reply(client, history, schemas)) as events:
                    async for reply in events:
                        yield reply
                match reply:
                    case Reply(finish_reason=None):
                        yield Ended("dropped", turn); return
                    case Reply(finish_reason="length"):
                        yield Ended("cut_off", turn); return
                    case Reply(calls=[]):
                        yield Ended("answered", turn, reply.text); return
                if turn == max_turns:
                    break
                history.append(reply.as_message())
                results = {}
                for batch in batches(reply.calls, frozenset(read_only)):
                    for call in batch:
                        yield Started(call)
                    async with aclosing(run_together(tools, batch)) as events:
                        async for done in events:
                            results[done.call.id] = done.result
                            yield done
                history += [dict(role="tool", tool_call_id=c.id, content=results[c.id]) for c in reply.calls]
            yield Ended("turn_cap", max_turns)
        """,
    ),
    Right(
        "supervise",
        "solved again from the text alone",
        code="""
        async def supervise(events, looks_wrong):
            parts, turn = [], 1
            try:
                while (event := await anext(events, None)) is not None:
                    yield event
                    match event:
                        case Reply():
                            parts, turn = [], turn + 1
                        case Text(text):
                            parts.append(text)
                            if looks_wrong("".join(parts)):
                                break
                else:
                    return
            finally:
                await events.aclose()
            yield Ended("cancelled", turn)
        """,
    ),
    Wrong(
        "assemble",
        "calls skipped in a chunk that has text",
        edit={
            "in choice.delta.tool_calls or []": "in [] if choice.delta.content else choice.delta.tool_calls or []"
        },
        says="may hold text and several pieces",
    ),
    Wrong(
        "batches",
        "the last reads left out",
        edit={
            "return groups": "return groups[:-1] if calls and calls[-1].name in read_only else groups"
        },
        says="last batch is missing",
    ),
]
