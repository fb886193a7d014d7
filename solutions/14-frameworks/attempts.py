"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

ORDERED = "[Order(order_id='RO-1', sku='ABC-1', quantity=22)]"
SHOWS = [
    "The SDK:   I could not read the stock of ABC-01, so I ordered nothing.",
    f"Responses API: {ORDERED}",
    f"Agents SDK: {ORDERED}",
    f"Agent Framework: {ORDERED}",
    "41 requests",
    "raises ModelBehaviorError",
    "['auto', 'auto', 'none']",
]

STRICT = 'set(parameters["required"]) == set(parameters["properties"])'
KEPT = "[*response.output, *answers]"

ATTEMPTS = [
    Wrong(
        "responses_tool",
        "still nested",
        code="def responses_tool(function): return {**schema_for(function), 'strict': True}",
        says="flat",
    ),
    Wrong("responses_tool", "always strict", edit={STRICT: "True"}, says="The API refused"),
    Wrong("responses_tool", "never strict", edit={STRICT: "False"}, says="strict exactly when"),
    Wrong(
        "responses_tool",
        "an open schema",
        edit={', "additionalProperties": False': ""},
        says="additionalProperties",
    ),
    Wrong(
        "responses_tool",
        "everything made required",
        edit={"False}": 'False, "required": list(parameters["properties"])}'},
        says="Keep what `schema_for` gives",
    ),
    Right(
        "responses_tool",
        "closed only when strict",
        code="""
        def responses_tool(function):
            tool = {"type": "function", **schema_for(function)["function"], "strict": False}
            if len(tool["parameters"]["required"]) == len(tool["parameters"]["properties"]):
                tool["strict"] = True
                tool["parameters"]["additionalProperties"] = False
            return tool
        """,
    ),
    Right(
        "responses_tool",
        "asks the signature",
        edit={
            STRICT: "all(p.default is p.empty for p in inspect.signature(function).parameters.values())"
        },
    ),
    Wrong("answer_items", "the item's id", edit={"item.call_id": "item.id"}, says="not the item's"),
    Wrong(
        "answer_items",
        "outputs paired with the wrong call id",
        code="""
        def answer_items(tools, output):
            calls = [item for item in output if item.type == "function_call"]
            results = [dispatch(tools, call.name, call.arguments) for call in calls]
            return [
                dict(type="function_call_output", call_id=call.call_id, output=results.pop())
                for call in calls
            ]
        """,
        says="Pair each result",
    ),
    Wrong(
        "answer_items",
        "whatever is not a message taken for a call",
        edit={'== "function_call"': '!= "message"'},
        says="passes over text and reasoning",
    ),
    Wrong(
        "answer_items", "the first only", edit={"in output\n": "in output[:1]\n"}, says="One for"
    ),
    Right(
        "answer_items",
        "pattern matching",
        code="""
        def answer_items(tools, output):
            answers = []
            for item in output:
                match item.model_dump():
                    case {"type": "function_call", "call_id": call_id, "name": name, "arguments": text}:
                        answers.append(dict(call_id=call_id, type="function_call_output", output=dispatch(tools, name, text)))
            return answers
        """,
    ),
    Right(
        "answer_items",
        "repr results, with its own errors",
        code="""
        def answer_items(tools, output):
            def result(call):
                try:
                    return repr(tools[call.name](**json.loads(call.arguments)))
                except Exception as error:
                    return f"{call.name} failed: {error}"

            calls = filter(lambda item: hasattr(item, "call_id"), output)
            return [{"type": "function_call_output", "call_id": c.call_id, "output": result(c)} for c in calls]
        """,
    ),
    Wrong(
        "run_responses", "output items dropped", edit={KEPT: "answers"}, says="function_call call_"
    ),
    Wrong(
        "run_responses",
        "reasoning dropped",
        edit={"*response.output,": '*(i for i in response.output if i.type != "reasoning"),'},
        says="lacks: reasoning",
    ),
    Wrong(
        "run_responses",
        "the text beside calls dropped",
        edit={"*response.output,": '*(i for i in response.output if i.type != "message"),'},
        says="lacks: assistant message",
    ),
    Wrong(
        "run_responses",
        "answers ahead of their calls",
        edit={KEPT: "[*answers, *response.output]"},
        says="its answers after them",
    ),
    Wrong(
        "run_responses",
        "instructions sent once",
        edit={"instructions=system": "instructions=system if turn == 1 else None"},
        says="every time",
    ),
    Wrong(
        "run_responses",
        "stops at text that comes with calls",
        edit={"not answers": "response.output_text"},
        says="Text beside a call",
    ),
    Wrong(
        "run_responses",
        "a cut-off call run",
        edit={'== "incomplete"': '== "incomplete" and response.output_text'},
        says="ran a call from a response that was cut off",
    ),
    Right(
        "run_responses",
        "dumped items and a while loop",
        code="""
        def run_responses(client, tools, task, system=SYSTEM, max_turns=8):
            log, used = [{"type": "message", "role": "user", "content": task}], 0
            while used < max_turns:
                used += 1
                r = client.responses.create(model="any", input=log, store=False, instructions=system, tools=list(map(responses_tool, tools.values())))
                if r.incomplete_details:
                    return Outcome("cut_off", used)
                if all(item.type != "function_call" for item in r.output):
                    return Outcome("answered", used, r.output_text)
                log.extend(item.model_dump(exclude_none=True) for item in r.output)
                if used < max_turns:
                    log.extend(answer_items(tools, r.output))
            return Outcome("turn_cap", used)
        """,
    ),
    Right(
        "run_responses",
        "the bare task at first",
        edit={
            "input=items": "input=items if turn > 1 else task, include=['reasoning.encrypted_content']"
        },
    ),
    Wrong(
        "run_with_sdk",
        "errors hidden",
        edit={", failure_error_function=explain": ""},
        says="hidden from it",
    ),
    Wrong(
        "run_with_sdk",
        "an invented tool ends the run",
        edit={'"return_error_to_model"': '"raise_error"'},
        says="An invented tool ended the run",
    ),
    Wrong(
        "run_with_sdk",
        "the default cap",
        edit={"max_turns=max_turns, ": ""},
        says="comes from `max_turns`",
    ),
    Wrong(
        "run_with_sdk",
        "every failure reported as the cap",
        edit={"agents.MaxTurnsExceeded": "agents.AgentsException"},
        says="Catch only the cap",
    ),
    Wrong(
        "run_with_sdk",
        "the client not passed on",
        edit={"agents.OpenAIResponsesModel(MODEL, client)": "MODEL"},
        says="Use the `client`",
    ),
    Right(
        "run_with_sdk",
        "a provider, and the usage for a count",
        code="""
        async def run_with_sdk(client, tools, task, system=SYSTEM, max_turns=8):
            wrap = agents.function_tool(failure_error_function=lambda _, error: repr(error))
            agent = agents.Agent("a", instructions=system, model="any", tools=list(map(wrap, tools.values())))
            config = agents.RunConfig(model_provider=agents.OpenAIProvider(openai_client=client), tool_not_found_behavior="return_error_to_model")
            try:
                result = await agents.Runner.run(agent, task, run_config=config, max_turns=max_turns)
                return Outcome("answered", result.context_wrapper.usage.requests, str(result.final_output))
            except agents.MaxTurnsExceeded as error:
                return Outcome("turn_cap", len(error.run_data.raw_responses))
        """,
    ),
    Right(
        "run_with_sdk",
        "tools built on dispatch",
        edit={
            "    agent = ": """    def wrap(name):
        async def invoke(context, arguments):
            return dispatch(tools, name, arguments)

        schema = schema_for(tools[name])["function"]
        return agents.FunctionTool(name, schema["description"], schema["parameters"], invoke)

    agent = """,
            "agents.function_tool(t, failure_error_function=explain) for t in tools.values()": "*map(wrap, tools)",
        },
    ),
    Wrong(
        "run_with_maf",
        "the forced reply taken for an answer",
        edit={"len(replies) > max_turns": "False"},
        says="not a success",
    ),
    Wrong(
        "run_with_maf",
        "an answer on the last turn reported as the cap",
        edit={"> max_turns": ">= max_turns"},
        says="within the cap",
    ),
    Wrong(
        "run_with_maf", "all the text", edit={"replies[-1].text": "result.text"}, says="last reply"
    ),
    Wrong("run_with_maf", "errors hidden", edit={": True": ": False"}, says="hidden from it"),
    Wrong(
        "run_with_maf",
        "the default limit on errors",
        edit={'"max_consecutive_errors_per_request": max_turns,': ""},
        says="Tools were forbidden",
    ),
    Right(
        "run_with_maf",
        "counts rounds of tool results",
        code="""
        async def run_with_maf(client, tools, task, system=SYSTEM, max_turns=8):
            chat = OpenAIChatClient(model="any", async_client=client)
            chat.function_invocation_configuration.update(max_iterations=max_turns, max_consecutive_errors_per_request=999, include_detailed_errors=True)
            result = await chat.as_agent(instructions=system, tools=[*tools.values()]).run(task)
            rounds = sum(message.role == "tool" for message in result.messages)
            if rounds == max_turns:
                return Outcome("turn_cap", rounds + 1)
            cut = result.finish_reason == "length"
            return Outcome("cut_off" if cut else "answered", rounds + 1, None if cut else result.messages[-1].text)
        """,
    ),
    Right(
        "run_with_maf",
        "keeps the history off the server",
        edit={"agent.run(task)": 'agent.run(task, options={"store": False})'},
    ),
    Wrong(
        "find_stages",
        "outputs paired by position",
        edit={
            "[outputs.get(call.id) for call in reply.calls]": "[v for k, v in outputs.items() if k in [c.id for c in reply.calls]] or [None] * len(reply.calls)"
        },
        says="pairs outputs that come in another order",
    ),
    Wrong(
        "find_stages",
        "only the last request read",
        edit={"in exchanges\n        for item": "in exchanges[-1:]\n        for item"},
        says="sends only what is new",
    ),
    Wrong(
        "find_stages",
        "a string's letters counted",
        edit={"len(items(exchange))": 'len(exchange.request["input"])'},
        says="A string is one item",
    ),
    Wrong(
        "find_stages",
        "every call assumed to be answered",
        edit={"outputs.get(call.id)": "outputs[call.id]"},
        says="never sent",
    ),
    Right(
        "find_stages",
        "searches the later requests",
        code="""
        def find_stages(exchanges):
            good = [e for e in exchanges if e.reply is not None]
            found = []
            for e in good:
                later = [i for x in exchanges[exchanges.index(e) + 1 :] for i in x.request["input"]]
                seen = [next((i["output"] for i in later if "output" in i and i["call_id"] == c.id), None) for c in e.reply.calls]
                sent = e.request["input"]
                found.append(Stages(len(sent) if type(sent) is list else 1, e.reply.text or "", [c.name for c in e.reply.calls], seen))
            return found
        """,
    ),
    Right(
        "find_stages",
        "backwards, gathering outputs on the way",
        code="""
        def find_stages(exchanges):
            found, outputs = [], {}
            for e in reversed(exchanges):
                sent = [{}] if isinstance(e.request["input"], str) else e.request["input"]
                if e.reply:
                    calls = e.reply.calls
                    found.insert(0, Stages(len(sent), e.reply.text or "", [c.name for c in calls], [outputs.get(c.id) for c in calls]))
                outputs.update((i["call_id"], i["output"]) for i in sent if "output" in i)
            return found
        """,
    ),
    Wrong(
        "run_responses",
        "the output appended as one item",
        edit={KEPT: "[[i.to_dict() for i in response.output], *answers]"},
        says="not `append`",
    ),
    Wrong(
        "run_with_maf",
        "a limit on errors that is one too low",
        edit={'per_request": max_turns': 'per_request": max(1, max_turns - 1)'},
        says="Tools were forbidden",
    ),
    Wrong(
        "find_stages",
        "an empty output taken for none",
        edit={"outputs.get(call.id)": "outputs.get(call.id) or None"},
        says="Only one that was never sent",
    ),
    Right(
        "responses_tool",
        "solved from the text alone",
        code="""
        def responses_tool(function):
            def all_required(parameters):
                return set(parameters["properties"]) == set(parameters["required"])

            spec = dict(schema_for(function)["function"])
            closed = {**spec["parameters"], "additionalProperties": False}
            return {"type": "function", **spec, "parameters": closed, "strict": all_required(closed)}
        """,
    ),
    Right(
        "answer_items",
        "solved from the text alone",
        code="""
        def as_dict(item):
            return item if isinstance(item, dict) else item.model_dump()

        def answer_items(tools, output):
            def answer(call):
                result = dispatch(tools, call["name"], call["arguments"])
                return {"type": "function_call_output", "call_id": call["call_id"], "output": result}

            return [answer(item) for item in map(as_dict, output) if item["type"] == "function_call"]
        """,
    ),
    Right(
        "run_responses",
        "solved from the text alone",
        code="""
        def dump_items(response):
            return [item.model_dump() for item in response.output]

        def run_responses(client, tools, task, system=SYSTEM, max_turns=8):
            settings = {"model": MODEL, "instructions": system, "store": False}
            settings["tools"] = [responses_tool(tool) for tool in tools.values()]
            history = [{"type": "message", "role": "user", "content": task}]
            for turn in range(1, max_turns + 1):
                response = client.responses.create(input=history, **settings)
                if response.status == "incomplete":
                    return Outcome("cut_off", turn)
                items = dump_items(response)
                answers = answer_items(tools, response.output)
                if not answers:
                    return Outcome("answered", turn, response.output_text)
                history = history + items + answers
            return Outcome("turn_cap", max_turns)
        """,
    ),
    Right(
        "run_with_sdk",
        "solved from the text alone",
        code="""
        def report_error(context, error):
            return f"{type(error).__name__}: {error}"

        def sdk_tools(tools):
            return [agents.function_tool(t, failure_error_function=report_error) for t in tools.values()]

        async def run_with_sdk(client, tools, task, system=SYSTEM, max_turns=8):
            model = agents.OpenAIResponsesModel(MODEL, client)
            agent = agents.Agent(name="worker", model=model, instructions=system, tools=sdk_tools(tools))
            config = agents.RunConfig(tool_not_found_behavior="return_error_to_model", tracing_disabled=True)
            try:
                result = await agents.Runner.run(agent, task, max_turns=max_turns, run_config=config)
            except agents.MaxTurnsExceeded:
                return Outcome("turn_cap", max_turns)
            return Outcome("answered", len(result.raw_responses), result.final_output)
        """,
    ),
    Right(
        "run_with_maf",
        "solved from the text alone",
        code="""
        def replies_of(run):
            dumped = [{"role": m.role, "text": m.text} for m in run.messages]
            return [m for m in dumped if m["role"] == "assistant"]

        async def run_with_maf(client, tools, task, system=SYSTEM, max_turns=8):
            settings = {
                "max_iterations": max_turns,
                "max_consecutive_errors_per_request": max_turns,
                "include_detailed_errors": True,
            }
            chat = OpenAIChatClient(model=MODEL, async_client=client, function_invocation_configuration=settings)
            run = await agent_framework.Agent(chat, instructions=system, tools=list(tools.values())).run(task)
            replies = replies_of(run)
            if len(replies) > max_turns:
                return Outcome("turn_cap", len(replies))
            if run.finish_reason == "length":
                return Outcome("cut_off", len(replies))
            return Outcome("answered", len(replies), replies[-1]["text"])
        """,
    ),
    Right(
        "find_stages",
        "small helpers",
        code="""
        def input_items(exchange):
            sent = exchange.request["input"]
            return [{"role": "user", "content": sent}] if isinstance(sent, str) else sent

        def outputs_in(exchanges):
            items = [item for exchange in exchanges for item in input_items(exchange)]
            return {i["call_id"]: i["output"] for i in items if i.get("type") == "function_call_output"}

        def find_stages(exchanges):
            good = [exchange for exchange in exchanges if exchange.reply is not None]
            outputs = outputs_in(exchanges)
            return [
                Stages(
                    len(input_items(e)),
                    e.reply.text or "",
                    [call.name for call in e.reply.calls],
                    [outputs.get(call.id) for call in e.reply.calls],
                )
                for e in good
            ]
        """,
    ),
    Wrong(
        "responses_tool",
        "the first line of the description",
        edit={'schema["description"]': 'schema["description"].splitlines()[0]'},
        says="Damaged ones",
    ),
    Wrong(
        "answer_items",
        "a repeated call run once",
        edit={
            "    return [": "    run = __import__('functools').cache(lambda *call: dispatch(tools, *call))\n    return [",
            "dispatch(tools, item.name": "run(item.name",
        },
        says="just like an earlier call",
    ),
    Wrong(
        "answer_items",
        "whatever is unknown taken for a call",
        edit={'== "function_call"': 'not in ("message", "reasoning")'},
        says="a type of item that it does not know",
    ),
    Wrong(
        "run_responses",
        "only the last item looked at",
        edit={
            "not answers": 'response.output[-1].type != "function_call"',
            "answer_items(tools, response.output)": 'answer_items(tools, response.output) if response.output[-1].type == "function_call" else []',
        },
        says="anywhere in",
    ),
    Wrong(
        "run_responses",
        "only the last message read",
        edit={"response.output_text": "response.output[-1].content[0].text"},
        says="all of `response.output_text`",
    ),
    Wrong(
        "run_responses",
        "an empty answer taken for none",
        edit={"response.output_text": "response.output_text or None"},
        says="even if empty",
    ),
    Wrong(
        "run_with_maf",
        "a fixed limit on errors",
        edit={'per_request": max_turns': 'per_request": 10'},
        says="Tools were forbidden",
    ),
    Wrong(
        "find_stages",
        "only the next request read",
        edit={
            "outputs.get(call.id)": 'next((i["output"] for e in exchanges[exchanges.index(exchange) + 1 :][:1] for i in items(e) if "output" in i and i["call_id"] == call.id), None)'
        },
        says="sent late",
    ),
    Wrong(
        "find_stages",
        "the outputs of a failed request left out",
        edit={"in exchanges\n        for item": "in exchanges if exchange.reply\n        for item"},
        says="only a failed request held",
    ),
    Right(
        "answer_items",
        "a generator",
        code="""
        def answer_items(tools, output):
            def answers():
                for item in output:
                    match item:
                        case object(type="function_call", name=name, arguments=args, call_id=cid):
                            yield dict(type="function_call_output", call_id=cid, output=dispatch(tools, name, args))
            return [*answers()]
        """,
    ),
    Right(
        "run_responses",
        "the task as a list of parts",
        code="""
        def run_responses(client, tools, task, system=SYSTEM, max_turns=8):
            items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": task}]}]
            for turn in range(1, max_turns + 1):
                r = client.responses.create(model=MODEL, instructions=system, input=items, tools=[*map(responses_tool, tools.values())], store=False, include=["reasoning.encrypted_content"])
                if r.status == "incomplete":
                    return Outcome("cut_off", turn)
                if not (answers := answer_items(tools, r.output)):
                    return Outcome("answered", turn, r.output_text)
                items = [*items, *(i.to_dict() for i in r.output), *answers]
            return Outcome("turn_cap", max_turns)
        """,
    ),
    Right(
        "run_with_sdk",
        "counts with a hook",
        code="""
        async def run_with_sdk(client, tools, task, system=SYSTEM, max_turns=8):
            class Count(agents.RunHooks):
                n = 0
                async def on_llm_start(self, *a, **k):
                    self.n += 1
            async def explain(_, error):
                return f"Tool failed ({type(error).__name__}): {error}"
            agent = agents.Agent(name="worker", instructions=system, model=agents.OpenAIResponsesModel(model=MODEL, openai_client=client), model_settings=agents.ModelSettings(store=False),
                tools=[agents.function_tool(t, failure_error_function=explain, strict_mode=False) for t in tools.values()])
            hooks = Count()
            try:
                result = await agents.Runner.run(agent, task, max_turns=max_turns, hooks=hooks, run_config=agents.RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model"))
            except agents.MaxTurnsExceeded:
                return Outcome("turn_cap", hooks.n)
            return Outcome("answered", hooks.n, result.final_output)
        """,
    ),
    Right(
        "run_with_maf",
        "a limit on errors that is out of reach",
        code="""
        async def run_with_maf(client, tools, task, system=SYSTEM, max_turns=8):
            settings = dict(max_iterations=max_turns, max_consecutive_errors_per_request=10**6, include_detailed_errors=True)
            chat = OpenAIChatClient(model=MODEL, async_client=client, function_invocation_configuration=settings)
            run = await agent_framework.Agent(chat, instructions=system, tools=[*tools.values()]).run(task)
            replies = [m for m in run.messages if m.role == "assistant"]
            turns = len(replies)
            if turns > max_turns:
                return Outcome("turn_cap", turns)
            if run.finish_reason == "length":
                return Outcome("cut_off", turns)
            return Outcome("answered", turns, replies[-1].text)
        """,
    ),
    Wrong(
        "run_with_maf",
        "a cut-off reply hides the cap",
        edit={"> max_turns": '> max_turns and result.finish_reason != "length"'},
        says="the cap first",
    ),
    Wrong(
        "run_with_maf",
        "an earlier text for an empty one",
        edit={"replies[-1].text": "[r.text for r in replies if r.text][-1]"},
        says="even an empty one",
    ),
    Wrong(
        "answer_items",
        "encoded twice",
        edit={
            "dispatch(tools, item.name, item.arguments)": "json.dumps(dispatch(tools, item.name, item.arguments))"
        },
        says="encoded twice",
    ),
]
