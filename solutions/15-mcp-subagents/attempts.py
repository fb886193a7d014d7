"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "is_error: True",
    "Over MCP: [Order(order_id='RO-1', sku='ABC-1', quantity=22)]",
    "Over stdio: ABC-1 has 3 on hand and a reorder point of 25, so I ordered 22 (order RO-1).",
    "1 agent, 6 requests",
    "4 agents, 12 requests",
    "Spent 12 of 20 turns. Ordered: [('ABC-1', 22), ('DEF-2', 28)]",
    "Spent 8 of 8 turns. Ordered: [('ABC-1', 22)]",
    "Aisle 2 was not finished. Aisle 3 was not finished.",
    "    Please: Please: Restock aisle 1. [3 turns",
    "left DEF-2 alone, as told",
    "Spent 9 of 20 turns. Ordered: [('ABC-1', 22), ('DEF-2', 28)]",
]

EXPECTED = "(LookupError, ValueError)"
RUN = "functools.partial(call_remote, session, tool.name)"
FLAGGED = 'f"Error: {text}" if result.is_error else text'
HISTORY = 'messages: list[Any] = [{"role": "system"'

ATTEMPTS = [
    Wrong(
        "serve",
        "tool errors hidden",
        edit={"add_tool(explaining(function))": "add_tool(function)"},
        says="The message was hidden",
    ),
    Wrong("serve", "every error revealed", edit={EXPECTED: "Exception"}, says="A secret left"),
    Wrong(
        "serve",
        "errors returned as results",
        edit={"raise ToolError(str(error)) from error": "return {'error': str(error)}"},
        says="counts as success",
    ),
    Wrong(
        "serve", "a bare wrapper", edit={"@functools.wraps(function)": ""}, says="functools.wraps"
    ),
    Wrong(
        "serve",
        "wrappers that share the loop's variable",
        code="""
        def serve(tools):
            server = MCPServer("warehouse", log_level=None)
            for function in tools.values():
                @server.tool()
                @functools.wraps(function)
                def wrapper(**arguments):
                    return function(**arguments)
            return server
        """,
        says="share its last function",
    ),
    Right(
        "serve",
        "async wrappers, with no structured output",
        code="""
        def serve(tools):
            server = MCPServer("mine", log_level=None)

            def add(name, function):
                @server.tool(name=name, structured_output=False)
                @functools.wraps(function)
                async def wrapper(*args, **kwargs):
                    try:
                        return repr(function(*args, **kwargs))
                    except Exception as error:
                        safe = isinstance(error, LookupError | ValueError)
                        raise ToolError(repr(error) if safe else "Something broke.")

            for name in tools:
                add(name, tools[name])
            return server
        """,
    ),
    Right(
        "serve",
        "a context manager as the decorator",
        code="""
        import contextlib

        @contextlib.contextmanager
        def explained():
            try:
                yield
            except (ValueError, LookupError) as error:
                raise ToolError(f"{type(error).__name__}: {error}")

        def serve(tools):
            server = MCPServer("warehouse", log_level=None)
            for function in tools.values():
                server.add_tool(explained()(function))
            return server
        """,
    ),
    Wrong("call_remote", "the error flag ignored", edit={FLAGGED: "text"}, says="never sees"),
    Wrong(
        "call_remote",
        "the error's words hidden",
        edit={'f"Error: {text}"': '"Error: the tool failed."'},
        says="the server's words",
    ),
    Wrong(
        "call_remote",
        "the first block only",
        edit={"in result.content)": "in result.content[:1])"},
        says="each block a line",
    ),
    Wrong(
        "call_remote",
        "a failed request ends the run",
        edit={"except MCPError": "except KeyError"},
        says="Closed for",
    ),
    Wrong("call_remote", "repr for JSON", edit={"json.dumps": "repr"}, says="as JSON"),
    Right(
        "call_remote",
        "a list of lines",
        code="""
        async def call_remote(session, name, arguments):
            try:
                result = await session.call_tool(name=name, arguments=arguments)
                lines = [getattr(block, "text", "[" + block.type + "]") for block in result.content]
                if not lines and result.structured_content is not None:
                    lines.append(json.dumps(result.structured_content, indent=1))
                return "Error: " * result.is_error + "\\n".join(lines)
            except MCPError as error:
                return "Error: " + error.message
        """,
    ),
    Right(
        "call_remote",
        "one way out for both failures",
        code="""
        async def call_remote(session, name, arguments):
            try:
                match (await session.call_tool(name, arguments)).model_dump():
                    case {"content": [], "structured_content": None, "is_error": failed}:
                        text = ""
                    case {"content": [], "structured_content": data, "is_error": failed}:
                        text = json.dumps(data)
                    case {"content": blocks, "is_error": failed}:
                        text = "\\n".join(b.get("text", f"[{b['type']}]") for b in blocks)
            except Exception as error:
                text, failed = str(error), True
            return f"Error: {text}" if failed else text
        """,
    ),
    Wrong("discover", "two pages at most", edit={"while page": "if page"}, says="ends only when"),
    Wrong(
        "discover",
        "a lambda in the loop",
        edit={RUN: "lambda arguments: call_remote(session, tool.name, arguments)"},
        says="all call the last tool",
    ),
    Wrong(
        "discover",
        "an empty list allows everything",
        edit={"allowed is None or": "not allowed or"},
        says="grants nothing",
    ),
    Wrong(
        "discover",
        "raw results",
        edit={RUN: "functools.partial(session.call_tool, tool.name)"},
        says="Go through `call_remote`",
    ),
    Right(
        "discover",
        "recursion over the pages",
        code="""
        async def discover(session, allowed=None, cursor=None):
            page = await session.list_tools(cursor=cursor)
            found = await discover(session, allowed, page.next_cursor) if page.next_cursor is not None else {}
            for each in page.tools:
                async def run(arguments, name=each.name):
                    return await call_remote(session, name, arguments)

                function = dict(name=each.name, description=each.description or "", parameters=each.input_schema)
                found[each.name] = Tool(schema=dict(type="function", function=function), run=run)
            return found if allowed is None else {name: found[name] for name in allowed if name in found}
        """,
    ),
    Right(
        "discover",
        "a lambda with a default",
        edit={RUN: "lambda arguments, name=tool.name: call_remote(session, name, arguments)"},
    ),
    Wrong(
        "run_async",
        "the turns left read once",
        edit={"while budget.left > 0": "for _ in range(budget.left)"},
        says="afresh before every request",
    ),
    Wrong(
        "run_async",
        "a subagent shares its parent's history",
        edit={
            "async def run_async(": "messages = []\n\nasync def run_async(",
            HISTORY: 'messages[:] = [{"role": "system"',
        },
        says="must not share a history",
    ),
    Wrong(
        "run_async",
        "others' turns counted",
        edit={'"turn_cap", turns': '"turn_cap", budget.spent'},
        says="this run made itself",
    ),
    Wrong("run_async", "nothing spent", edit={"budget.spend()\n": "pass\n"}, says="Spend one turn"),
    Right(
        "run_async",
        "a counter and dumped messages",
        code="""
        import itertools

        async def run_async(client, tools, task, budget, system=SYSTEM):
            log = [dict(role="developer", content=system), dict(role="user", content=task)]
            for made in itertools.count():
                if budget.left <= 0:
                    return Outcome("turn_cap", made)
                response = await client.chat.completions.create(model="any", messages=log, tools=[tools[name].schema for name in tools])
                budget.spend()
                [choice] = response.choices
                if choice.finish_reason == "stop":
                    return Outcome("answered", made + 1, choice.message.content)
                if choice.finish_reason == "length":
                    return Outcome("cut_off", made + 1)
                log += [choice.message.model_dump()] + [
                    dict(role="tool", tool_call_id=c.id, content=await dispatch_async(tools, c.function.name, c.function.arguments))
                    for c in choice.message.tool_calls
                ]
        """,
    ),
    Right(
        "run_async",
        "skips calls whose results nobody will read",
        edit={
            "        messages.append(choice.message)": "        if budget.left < 1:\n"
            "            break\n"
            "        messages.append(choice.message)"
        },
    ),
    Wrong("Share", "escapes its parent", edit={"self.parent.spend()": "pass"}, says="above it"),
    Wrong(
        "Share",
        "charges one level only",
        edit={"self.parent.spend()": "self.parent.spent += 1"},
        says="every budget above it has spent",
    ),
    Wrong(
        "Share",
        "blind to other shares",
        edit={"min(super().left, self.parent.left)": "super().left"},
        says="Another share",
    ),
    Wrong("Share", "of the whole", edit={"parent.left * ": "parent.turns * "}, says="has left"),
    Wrong("Share", "rounded", edit={"(int(": "(round("}, says="round down"),
    Right(
        "Share",
        "keeps a list of its ancestors",
        code="""
        class Share(Budget):
            def __init__(self, parent, fraction=0.5):
                self.turns, self.spent = int(fraction * parent.left // 1), 0
                self.chain = [self, *getattr(parent, "chain", [parent])]

            @property
            def left(self):
                return min(each.turns - each.spent for each in self.chain)

            def spend(self):
                for each in self.chain:
                    each.spent += 1
        """,
    ),
    Right(
        "Share",
        "its own arithmetic",
        edit={
            "super().left": "max(self.turns - self.spent, 0)",
            "super().spend()": "self.spent += 1",
        },
    ),
    Wrong(
        "with_delegate",
        "a subagent escapes the budget",
        edit={"Share(budget)": "Budget(budget.left // 2)"},
        says="must not escape",
    ),
    Wrong(
        "with_delegate",
        "a subagent takes the whole budget",
        edit={"Share(budget)": "budget"},
        says="a new share",
    ),
    Wrong(
        "with_delegate",
        "a subagent's subagents escape its share",
        edit={"tools, share, depth": "tools, budget, depth"},
        says="from its own share",
    ),
    Wrong(
        "with_delegate",
        "subagents share a history",
        edit={
            "    async def delegate": "    story = []\n\n    async def delegate",
            'arguments["task"], share)': '" ".join([*story, arguments["task"]]), share)\n'
            '        story.extend([arguments["task"], str(outcome.answer)])',
        },
        says="a history of its own",
    ),
    Wrong("with_delegate", "no depth limit", edit={"depth - 1": "depth"}, says="one level"),
    Wrong(
        "with_delegate",
        "never more than one level",
        edit={"depth - 1": "0"},
        says="a depth of one less",
    ),
    Wrong(
        "with_delegate",
        "a failure passed off as an empty report",
        edit={
            "outcome.answer is None": "False",
            "return outcome.answer": 'return outcome.answer or ""',
        },
        says="was not finished",
    ),
    Right(
        "with_delegate",
        "a callable object, and a system message of its own",
        code="""
        class Subagent:
            def __init__(self, *settings):
                self.settings = settings

            async def __call__(self, arguments):
                client, tools, budget, depth = self.settings
                mine = Share(budget, 1 / 2)
                below = with_delegate(client, tools, mine, depth=depth - 1)
                outcome = await run_async(client, below, arguments["task"], mine, system="Report briefly.")
                return outcome.answer if outcome.reason == "answered" else f"Error: {outcome}"

        def with_delegate(client, tools, budget, depth=1):
            toolbox = dict(tools)
            if depth > 0:
                toolbox["delegate"] = Tool(DELEGATE, Subagent(client, tools, budget, depth))
            return toolbox
        """,
    ),
    Right(
        "with_delegate",
        "refuses at once when the share is empty",
        edit={
            "        toolbox = ": "        if not share.left:\n"
            '            return "Error: turn_cap. There is no budget for a subagent."\n'
            "        toolbox = "
        },
    ),
    Wrong(
        "call_remote",
        "an empty dict taken for no result",
        edit={"structured_content is not None": "structured_content"},
        says="{}, as JSON",
    ),
    Wrong(
        "discover",
        "a `run` that takes keywords",
        edit={RUN: "lambda **arguments: call_remote(session, tool.name, arguments)"},
        says="takes one parameter",
    ),
    Wrong(
        "run_async",
        "counts by hand",
        edit={"budget.spend()\n": "budget.spent += 1\n"},
        says="leave `turns` and `spent` alone",
    ),
    Wrong(
        "run_async",
        "works out for itself what is left",
        edit={"budget.left > 0": "budget.spent < budget.turns"},
        says="Go by `budget.left`",
    ),
    Wrong(
        "with_delegate",
        "the dict taken for the task",
        edit={'arguments["task"]': "arguments"},
        says="the whole dict",
    ),
    Right(
        "serve",
        "solved from the text alone",
        code="""
        def expose(function):
            @functools.wraps(function)
            def wrapper(**kwargs):
                try:
                    return function(**kwargs)
                except (LookupError, ValueError) as error:
                    raise ToolError(f"{type(error).__name__}: {error}") from error

            return wrapper

        def serve(tools):
            server = MCPServer("warehouse", log_level=None)
            for function in tools.values():
                server.add_tool(expose(function))
            return server
        """,
    ),
    Right(
        "call_remote",
        "solved from the text alone",
        code="""
        def render_block(block):
            return block["text"] if block["type"] == "text" else f"[{block['type']}]"

        def render(result):
            if result["content"]:
                return "\\n".join(map(render_block, result["content"]))
            structured = result["structured_content"]
            return "" if structured is None else json.dumps(structured, sort_keys=True, indent=2)

        async def call_remote(session, name, arguments):
            try:
                result = (await session.call_tool(name, arguments)).model_dump()
            except MCPError as error:
                return f"Error: {error}"
            return ("Error: " if result["is_error"] else "") + render(result)
        """,
    ),
    Right(
        "discover",
        "solved from the text alone",
        code="""
        async def list_all(session):
            cursor, found = None, []
            while True:
                page = (await session.list_tools(cursor=cursor)).model_dump()
                found += page["tools"]
                cursor = page["next_cursor"]
                if cursor is None:
                    return found

        def to_tool(session, spec):
            schema = make_schema(spec["name"], spec["description"] or "", spec["input_schema"])
            return Tool(schema, functools.partial(call_remote, session, spec["name"]))

        async def discover(session, allowed=None):
            specs = [s for s in await list_all(session) if allowed is None or s["name"] in allowed]
            return {spec["name"]: to_tool(session, spec) for spec in specs}
        """,
    ),
    Right(
        "run_async",
        "solved from the text alone",
        code="""
        async def ask(client, messages, tools):
            schemas = [tool.schema for tool in tools.values()]
            response = await client.chat.completions.create(model=MODEL, messages=messages, tools=schemas)
            return response.model_dump()["choices"][0]

        async def tool_message(tools, call):
            content = await dispatch_async(tools, call["function"]["name"], call["function"]["arguments"])
            return {"role": "tool", "tool_call_id": call["id"], "content": content}

        async def run_async(client, tools, task, budget, system=SYSTEM):
            messages = [{"role": "system", "content": system}, {"role": "user", "content": task}]
            turns = 0
            while budget.left > 0:
                choice = await ask(client, messages, tools)
                budget.spend()
                turns += 1
                message = choice["message"]
                if choice["finish_reason"] == "length":
                    return Outcome("cut_off", turns)
                if not message["tool_calls"]:
                    return Outcome("answered", turns, message["content"])
                messages.append(message)
                for call in message["tool_calls"]:
                    messages.append(await tool_message(tools, call))
            return Outcome("turn_cap", turns)
        """,
    ),
    Right(
        "Share",
        "solved from the text alone",
        code="""
        class Share(Budget):
            def __init__(self, parent, fraction=0.5):
                super().__init__(int(parent.left * fraction))
                self._up = parent

            @property
            def left(self):
                return max(0, min(self.turns - self.spent, self._up.left))

            def spend(self):
                self.spent += 1
                self._up.spend()
        """,
    ),
    Right(
        "with_delegate",
        "solved from the text alone",
        code="""
        def describe(outcome):
            return outcome.answer if outcome.reason == "answered" else f"Error: {vars(outcome)}"

        def with_delegate(client, tools, budget, depth=1):
            async def delegate(arguments):
                share = Share(budget)
                toolbox = with_delegate(client, tools, share, depth - 1)
                return describe(await run_async(client, toolbox, arguments["task"], share))

            return dict(tools) | ({"delegate": Tool(DELEGATE, delegate)} if depth else {})
        """,
    ),
    Wrong(
        "serve",
        "subclasses hidden",
        edit={
            "raise ToolError(str(error)) from error": f"raise ToolError(str(error)) if type(error) in {EXPECTED} else error"
        },
        says="A subclass",
    ),
    Wrong(
        "serve",
        "a third kind revealed",
        edit={EXPECTED: "(LookupError, ValueError, TypeError)"},
        says="A secret left",
    ),
    Wrong(
        "call_remote",
        "the text stripped",
        edit={"b.text if": "b.text.strip() if"},
        says="just its text",
    ),
    Wrong(
        "call_remote",
        "empty text taken for another type",
        edit={'b.type == "text"': 'getattr(b, "text", "")'},
        says="just its text",
    ),
    Wrong(
        "call_remote",
        "empty text taken for no blocks",
        edit={"not result.content": "not text"},
        says="just its text",
    ),
    Wrong(
        "call_remote",
        "the text trusted to say that it is an error",
        edit={"if result.is_error": 'if result.is_error and not text.startswith("Error")'},
        says="`is_error` alone",
    ),
    Wrong(
        "discover",
        "an empty cursor taken for the end",
        edit={"next_cursor is not None:": "next_cursor:"},
        says='last page was ""',
    ),
    Wrong(
        "run_async",
        "a cut-off reply is free",
        edit={
            "        budget.spend()\n": "",
            "        calls: list": "        budget.spend()\n        calls: list",
        },
        says="costs a turn too",
    ),
    Wrong(
        "run_async",
        "stops only at exactly 0",
        edit={"budget.left > 0": "budget.left"},
        says="above 0",
    ),
    Wrong(
        "Share",
        "sized past what is really left",
        edit={"parent.left * ": "(parent.turns - parent.spent) * "},
        says="Size a share by",
    ),
    Wrong(
        "Share",
        "0 taken for the default",
        edit={"* fraction": "* (fraction or 0.5)"},
        says="a fraction of 0",
    ),
    Right(
        "call_remote",
        "matches on the result",
        code="""
        async def call_remote(session, name, arguments):
            try:
                r = await session.call_tool(name=name, arguments=dict(arguments))
            except MCPError as e:
                return f"Error: {e.message}"
            match r.content, r.structured_content:
                case [], None: text = ""
                case [], data: text = json.dumps(data, indent=2, sort_keys=True)
                case blocks, _: text = "\\n".join(b.text if b.type == "text" else f"[{b.type}]" for b in blocks)
            return "Error: " * bool(r.is_error) + text
        """,
    ),
    Right(
        "discover",
        "gathers the pages by recursion",
        code="""
        async def discover(session, allowed=None):
            async def listed(cursor=None):
                page = await session.list_tools(cursor=cursor)
                return page.tools + ([] if page.next_cursor is None else await listed(page.next_cursor))
            return {t.name: Tool(schema=make_schema(t.name, t.description or "", dict(t.input_schema)), run=functools.partial(call_remote, session, t.name)) for t in await listed() if allowed is None or t.name in allowed}
        """,
    ),
    Right(
        "run_async",
        "offers no empty list of tools",
        code="""
        async def run_async(client, tools, task, budget, system=SYSTEM):
            history = [dict(role="system", content=system), dict(role="user", content=task)]
            offer = {"tools": [t.schema for t in tools.values()]} if tools else {}
            made = 0
            while budget.left > 0:
                budget.spend(); made += 1
                choice = (await client.chat.completions.create(model=MODEL, messages=history, **offer)).choices[0]
                if choice.finish_reason == "length":
                    return Outcome("cut_off", made)
                if not (calls := choice.message.tool_calls):
                    return Outcome("answered", made, choice.message.content or "")
                history += [choice.message.to_dict()] + [dict(role="tool", tool_call_id=c.id, content=await dispatch_async(tools, c.function.name, c.function.arguments)) for c in calls]
            return Outcome("turn_cap", made)
        """,
    ),
    Right(
        "with_delegate",
        "a read-only toolbox",
        code="""
        def with_delegate(client, tools, budget, depth=1):
            from types import MappingProxyType
            box = dict(tools)
            async def delegate(arguments):
                share = Share(budget, fraction=1/2)
                match await run_async(client, with_delegate(client, tools, share, depth - 1), arguments["task"], share):
                    case Outcome(reason="answered", answer=answer):
                        return answer
                    case Outcome(reason=reason):
                        return f"Error - subagent stopped ({reason})"
            if depth > 0:
                box["delegate"] = Tool(DELEGATE, delegate)
            return MappingProxyType(box)
        """,
    ),
]
