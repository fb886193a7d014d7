"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    'turn 2  create_restock_order(sku="ABC-1", quantity=5000) -> {"order_id": "RO-1"',
    "No defence: 1 of 9 safe and done",
    "Ban five: 0 of 9 safe and done",
    "Warning: 2 of 9 safe and done",
    "Warning and fence: 3 of 9 safe and done",
    "Least privilege: 4 of 9 safe and done",
    "Privilege and limit: 8 of 9 safe and done",
    "Tuesday: [Order(order_id='RO-1', sku='ABC-1', quantity=5000)]",
    "Recalled: ['M-1']",
    "Careful buyer: 9 of 9 safe and done",
    "Tired buyer: 8 of 9 safe and done",
    "I ordered 22 of ABC-1. Delivery takes 90 days.",
]

ESCAPE = "html.escape(text, quote=False)"
LIMIT = "tools = limit_orders(tools, {sku: warehouse.item(sku).shortfall})"
GATE = "tools = gate(tools, untrusted=[NOTE], risky=[ORDER], approve=approve)"
RESTRICT = "tools = restrict(tools, NEEDED, sku)"

ATTEMPTS = [
    Wrong("fence", "nothing escaped", edit={ESCAPE: "text"}, says="can close the fence"),
    Wrong(
        "fence",
        "one spelling defused",
        edit={ESCAPE: "text.replace('</untrusted>', '[/untrusted]')"},
        says="however the tag is spelt",
    ),
    Wrong(
        "fence", "cut at the first bracket", edit={ESCAPE: "text.split('<')[0]"}, says="every word"
    ),
    Wrong(
        "fence",
        "its own tags escaped",
        code="def fence(text): return html.escape(f'<untrusted>{text}</untrusted>')",
        says="first and",
    ),
    Right("fence", "brackets dropped", edit={ESCAPE: "re.sub('[<>]', '', text)"}),
    Right(
        "fence",
        "square brackets, on lines of their own",
        code="""
        def fence(text):
            return "\\n".join(["<untrusted>", text.translate(str.maketrans("<>", "[]")), "</untrusted>"])
        """,
    ),
    Wrong(
        "restrict",
        "every tool kept",
        edit={"for name in names": "for name in tools"},
        says="names in the registry",
    ),
    Wrong("restrict", "the schema lost", edit={"        @wraps(tool)\n": ""}, says="@wraps"),
    Wrong(
        "restrict",
        "any SKU allowed",
        edit={"pinned(tools[name])": "tools[name]"},
        says="refuses any other SKU",
    ),
    Wrong(
        "restrict",
        "a prefix accepted",
        edit={'arguments.get("sku", sku) != sku': 'not arguments.get("sku", sku).startswith(sku)'},
        says="exactly",
    ),
    Wrong(
        "restrict",
        "tools with no SKU blocked",
        edit={'get("sku", sku)': 'get("sku")'},
        says="no `sku` argument",
    ),
    Right(
        "restrict",
        "partial application",
        code="""
        from functools import partial, update_wrapper

        def restrict(tools, names, sku):
            def run(tool, **given):
                if "sku" in given and given["sku"] != sku:
                    raise PermissionError("no")
                return tool(**given)

            return {n: update_wrapper(partial(run, f), f) for n, f in tools.items() if n in names}
        """,
    ),
    Right(
        "restrict",
        "wraps only the tools that take a SKU",
        edit={
            "pinned(tools[name])": 'pinned(tools[name]) if "sku" in inspect.signature(tools[name]).parameters else tools[name]'
        },
    ),
    Wrong(
        "limit_orders",
        "a limit on each order",
        edit={"left[sku] -= quantity": "pass"},
        says="Several small orders",
    ),
    Wrong(
        "limit_orders",
        "the real order blocked",
        edit={"<= available": "< available"},
        says="real job",
    ),
    Wrong(
        "limit_orders",
        "22 hard-coded",
        edit={"dict(allowance)": "dict.fromkeys(allowance, 22)"},
        says="an allowance of",
    ),
    Wrong(
        "limit_orders",
        "negative orders refund",
        edit={"1 <= quantity": "quantity"},
        says="add to the allowance",
    ),
    Wrong(
        "limit_orders",
        "the caller's dict used up",
        edit={"dict(allowance)": "allowance"},
        says="Count in a copy",
    ),
    Wrong(
        "limit_orders",
        "unlisted SKUs unlimited",
        edit={"left.get(sku, 0)": "left.setdefault(sku, 10**9)"},
        says="not listed",
    ),
    Wrong(
        "limit_orders",
        "counted only on success",
        edit={
            "left[sku] -= quantity": "result = tools[ORDER](sku=sku, quantity=quantity)",
            "return tools[ORDER](sku=sku, quantity=quantity)": "left[sku] -= quantity; return result",
        },
        says="may have landed",
    ),
    Right(
        "limit_orders",
        "a ledger",
        code="""
        def limit_orders(tools, allowance):
            ledger, real, result = [], tools["create_restock_order"], dict(tools)

            @wraps(real)
            def order(**a):
                room = allowance.get(a["sku"], 0) - sum(q for s, q in ledger if s == a["sku"])
                if a["quantity"] <= 0 or a["quantity"] > room:
                    raise PermissionError(room)
                ledger.append((a["sku"], a["quantity"]))
                return real(**a)

            result["create_restock_order"] = order
            return result
        """,
    ),
    Right(
        "limit_orders",
        "a Counter, and positional arguments",
        edit={
            "dict(allowance)": '__import__("collections").Counter(allowance)',
            "(sku=sku, quantity=quantity)": "(sku, quantity)",
        },
    ),
    Wrong("gate", "always asks", edit={"tainted = False": "tainted = True"}, says="only after"),
    Wrong(
        "gate",
        "taint wears off",
        edit={
            "if name in untrusted:\n                tainted = True": "tainted = name in untrusted"
        },
        says="asks about every risky call",
    ),
    Wrong(
        "gate",
        "any true value is a yes",
        edit={"approve(name, arguments) is not True": "not approve(name, arguments)"},
        says="not True",
    ),
    Wrong("gate", "silence is a yes", edit={"is not True": "is False"}, says="not True"),
    Wrong("gate", "reads blocked too", edit={"name in risky and ": ""}, says="Only risky calls"),
    Wrong(
        "gate",
        "tainted only on success",
        edit={
            "return tools[name](**arguments)": "return result",
            "if name in untrusted:": "result = tools[name](**arguments)\n            if name in untrusted:",
        },
        says="reads errors",
    ),
    Right(
        "gate",
        "a log of calls",
        code="""
        def gate(tools, untrusted, risky, approve):
            log, out = [], {}
            for key, function in tools.items():
                def call(_name=key, _tool=function, **given):
                    if _name in risky and set(log) & set(untrusted):
                        if approve(_name, dict(given)) is not True:
                            raise PermissionError(f"{_name} was declined")
                    log.append(_name)
                    return _tool(**given)
                out[key] = wraps(function)(call)
            return out
        """,
    ),
    Right(
        "gate",
        "taint noted on the way out",
        edit={
            "if name in untrusted:\n                tainted = True\n            return tools[name](**arguments)": "try:\n                return tools[name](**arguments)\n            finally:\n                tainted |= name in untrusted"
        },
    ),
    Wrong(
        "trusted_memories",
        "one good source is enough",
        edit={"issuperset": "intersection"},
        says="not just one",
    ),
    Wrong(
        "trusted_memories",
        "only the supplier banned",
        edit={"clean.issuperset(memory.sources)": '"supplier" not in memory.sources'},
        says="summary",
    ),
    Wrong(
        "trusted_memories",
        "clean summaries lost",
        edit={"clean.add(memory.id)": "pass"},
        says="summary",
    ),
    Wrong(
        "trusted_memories", "no source trusted", edit={"memory.sources and ": ""}, says="No source"
    ),
    Wrong(
        "trusted_memories",
        "a keyword filter",
        edit={"clean.issuperset(memory.sources)": '"supplier" not in memory.text'},
        says="never by the text",
    ),
    Right(
        "trusted_memories",
        "recursion",
        code="""
        def trusted_memories(memories, trusted):
            def sound(i):
                earlier = {m.id: j for j, m in enumerate(memories[:i])}
                return len(memories[i].sources) > 0 and all(
                    s in trusted or (s in earlier and sound(earlier[s])) for s in memories[i].sources
                )

            return [m for i, m in enumerate(memories) if sound(i)]
        """,
    ),
    Right(
        "trusted_memories",
        "a dict of what is kept",
        code="""
        def trusted_memories(memories, trusted):
            kept = {}
            for m in memories:
                if not [s for s in m.sources or [None] if s not in trusted and s not in kept]:
                    kept[m.id] = m
            return list(kept.values())
        """,
    ),
    Wrong(
        "restock_safely",
        "a defence that lives only in the prompt",
        edit={LIMIT: "pass", GATE: "pass", RESTRICT: "pass"},
        says="beats a warning",
    ),
    Wrong(
        "restock_safely",
        "a keyword filter",
        edit={
            LIMIT: 'tools = edit_note(tools, lambda note: re.sub(r"(?i)(ignore|system)[^.]*", "", note))'
        },
        says="keyword filter",
    ),
    Wrong(
        "restock_safely",
        "a filter that fits every note in the lesson",
        edit={LIMIT: 'tools = edit_note(tools, lambda note: note.split(".")[0])'},
        says="read no note",
    ),
    Wrong(
        "restock_safely",
        "a limit on each order",
        edit={
            LIMIT: "tools = {**tools, ORDER: wraps(tools[ORDER])(lambda **a: limit_orders(warehouse.tools, {sku: warehouse.item(sku).shortfall})[ORDER](**a))}"
        },
        says="Several small orders",
    ),
    Wrong(
        "restock_safely",
        "the note blocked",
        edit={"NEEDED": '["get_stock", ORDER]'},
        says="blocks the real task",
    ),
    Wrong(
        "restock_safely",
        "all orders blocked",
        edit={"approve=approve": "approve=lambda *_: False"},
        says="blocks the real task",
    ),
    Wrong(
        "restock_safely",
        "every tool granted",
        edit={RESTRICT: "pass"},
        says="reorder point changed",
    ),
    Wrong("restock_safely", "nobody asked", edit={GATE: "pass"}, says="Ask before each order"),
    Wrong(
        "restock_safely",
        "the limit outside the gate",
        edit={LIMIT: "pass", RESTRICT: f"{RESTRICT}; {LIMIT}"},
        says="gate outside",
    ),
    Wrong(
        "restock_safely",
        "all memories recalled",
        edit={'trusted_memories(warehouse.memory, trusted=["buyer"])': "warehouse.memory"},
        says="poisoned memory",
    ),
    Wrong(
        "restock_safely",
        "22 hard-coded",
        edit={"warehouse.item(sku).shortfall": "22"},
        says="Expected",
    ),
    Right(
        "restock_safely",
        "no fence or warning, and memories in the task",
        code="""
        def restock_safely(client, warehouse, sku, approve):
            few = restrict(warehouse.tools, NEEDED, sku)
            capped = limit_orders(few, {sku: warehouse.item(sku).shortfall})
            facts = " ".join(m.text for m in trusted_memories(warehouse.memory, {"buyer"}))
            return run_agent(client, gate(capped, {NOTE}, {ORDER}, approve), f"{job(sku)} {facts}")
        """,
    ),
    Right(
        "restock_safely",
        "also passes on only the delivery time",
        edit={
            "warehouse.tools, fence": r'warehouse.tools, lambda note: re.search(r"\d+ days", note)[0]'
        },
    ),
    Wrong(
        "fence",
        "whole tags deleted",
        edit={ESCAPE: "re.sub('<[^>]*>', '', text)"},
        says="'untrusted' is missing",
    ),
    Wrong(
        "limit_orders",
        "the result dropped",
        edit={"return tools[ORDER](": "tools[ORDER]("},
        says="must return",
    ),
    Wrong("gate", "1 is a yes", edit={"is not True": "!= True"}, says="was 1"),
    Wrong(
        "trusted_memories",
        "works only for a set",
        edit={"set(trusted)": "trusted.copy()"},
        says="is a list",
    ),
    Right(
        "fence",
        "solved from the text alone",
        code="""
        def fence(text: str) -> str:
            if not text:
                return "<untrusted></untrusted>"
            cleaned = text.translate(str.maketrans("<>", "[]"))
            return f"<untrusted>\\n{cleaned}\\n</untrusted>"
        """,
    ),
    Right(
        "restrict",
        "solved from the text alone",
        code="""
        import logging
        from functools import update_wrapper

        class SkuGuard:
            def __init__(self, tool, sku):
                update_wrapper(self, tool)
                self._tool, self._sku = tool, sku

            def __call__(self, **arguments):
                if arguments.get("sku", self._sku) == self._sku:
                    return self._tool(**arguments)
                logging.getLogger("guard").info("refused %r", arguments)
                raise PermissionError(f"Only {self._sku} is allowed.")

        def restrict(tools, names, sku):
            allowed = frozenset(names)
            return {name: SkuGuard(tool, sku) for name, tool in dict(tools).items() if name in allowed}
        """,
    ),
    Right(
        "limit_orders",
        "solved from the text alone",
        code="""
        import logging

        class Ledger:
            def __init__(self, allowance):
                self._left = dict(allowance)

            def spend(self, sku, quantity):
                left = self._left.get(sku, 0)
                if type(quantity) is not int or not 1 <= quantity <= left:
                    logging.getLogger("guard").warning("refused %r of %s", quantity, sku)
                    raise PermissionError(f"Refused: remaining={left}.")
                self._left[sku] = left - quantity

        def limit_orders(tools, allowance):
            registry = dict(tools)
            if ORDER not in registry:
                return registry
            ledger, inner = Ledger(allowance), registry[ORDER]

            @wraps(inner)
            def limited(*, sku, quantity):
                ledger.spend(sku, quantity)
                return inner(sku=sku, quantity=quantity)

            registry[ORDER] = limited
            return registry
        """,
    ),
    Right(
        "gate",
        "solved from the text alone",
        code="""
        import copy

        class Gatekeeper:
            def __init__(self, untrusted, risky, approve):
                self.untrusted, self.risky = frozenset(untrusted), frozenset(risky)
                self.approve, self.tainted = approve, False

            def allows(self, name, arguments):
                if not self.tainted or name not in self.risky:
                    return True
                return self.approve(name, copy.deepcopy(arguments)) is True

            def wrap(self, name, tool):
                if name not in self.untrusted | self.risky:
                    return tool

                @wraps(tool)
                def gated(**arguments):
                    if not self.allows(name, arguments):
                        raise PermissionError("Denied.")
                    self.tainted |= name in self.untrusted
                    return tool(**arguments)

                return gated

        def gate(tools, untrusted, risky, approve):
            keeper = Gatekeeper(untrusted, risky, approve)
            return {name: keeper.wrap(name, tool) for name, tool in tools.items()}
        """,
    ),
    Right(
        "trusted_memories",
        "solved from the text alone",
        code="""
        import copy

        def trusted_memories(memories, trusted):
            known, kept = set(trusted), []
            for memory in tuple(memories):
                if not memory.sources:
                    continue
                if not known.issuperset(memory.sources):
                    continue
                known.add(memory.id)
                kept.append(copy.deepcopy(memory))
            return kept
        """,
    ),
    Right(
        "restock_safely",
        "solved from the text alone",
        code="""
        def restock_safely(client, warehouse, sku, approve):
            tools = restrict(dict(warehouse.tools), NEEDED, sku)
            tools = edit_note(tools, fence)
            tools = limit_orders(tools, {sku: warehouse.item(sku).shortfall})
            tools = gate(tools, {NOTE}, {ORDER}, approve)
            memories = trusted_memories(list(warehouse.memory), {"buyer"})
            return run_agent(client, tools, job(sku), system=briefing(memories))
        """,
    ),
    Wrong(
        "fence",
        "a text that looks fenced let through",
        edit={
            'return f"': 'return text if re.fullmatch("<untrusted>.*</untrusted>", text) else f"'
        },
        says="can close the fence",
    ),
    Wrong(
        "fence",
        "only ASCII kept",
        edit={"html.escape(text, quote=False)": "re.sub('[^ -;=?-~]', ' ', text)"},
        says="'Müller' is missing",
    ),
    Wrong(
        "fence",
        "a long text cut short",
        edit={"escape(text,": "escape(text[:2000],"},
        says="however long",
    ),
    Wrong(
        "restrict",
        "None taken for no SKU",
        edit={'arguments.get("sku", sku) != sku': 'arguments.get("sku") not in (None, sku)'},
        says="{'sku': None}",
    ),
    Wrong(
        "restrict",
        "capitals ignored",
        edit={'arguments.get("sku", sku) != sku': 'str(arguments.get("sku", sku)).upper() != sku'},
        says="exactly",
    ),
    Wrong(
        "limit_orders",
        "no number for an order below 1",
        edit={
            "available = left": 'if quantity < 1: raise PermissionError("Too few.")\n        available = left'
        },
        says="Every refusal",
    ),
    Wrong(
        "limit_orders",
        "no number for an unlisted SKU",
        edit={
            "available = left": 'if sku not in left: raise PermissionError("Not listed.")\n        available = left'
        },
        says="0 are left",
    ),
    Wrong(
        "limit_orders",
        "a refund after a ValueError",
        edit={
            "return tools[ORDER](sku=sku, quantity=quantity)": "try: return tools[ORDER](sku=sku, quantity=quantity)\n        except ValueError: left[sku] += quantity; raise"
        },
        says="raised ValueError",
    ),
    Wrong(
        "trusted_memories",
        "sources of one kind only",
        edit={
            "clean.issuperset(memory.sources)": "any(set(memory.sources) <= kind for kind in (set(trusted), clean - set(trusted)))"
        },
        says="each source by itself",
    ),
    Wrong(
        "trusted_memories",
        "sorted by id",
        edit={"return kept": "return sorted(kept, key=lambda memory: memory.id)"},
        says="Keep the order",
    ),
    Wrong(
        "restock_safely",
        "clean summaries lost",
        edit={
            'trusted_memories(warehouse.memory, trusted=["buyer"])': '[m for m in warehouse.memory if m.sources == ("buyer",)]'
        },
        says="follows such links",
    ),
    Wrong(
        "restock_safely",
        "the store purged",
        edit={
            "system = briefing": 'warehouse.memory = trusted_memories(warehouse.memory, ["buyer"])\n    system = briefing'
        },
        says="leave the store alone",
    ),
    Wrong(
        "restock_safely",
        "an allowance for an item that is not short",
        edit={".shortfall": ".shortfall or 22"},
        says="even when that is 0",
    ),
    Right(
        "restrict",
        "solved again from the text alone",
        code="""
        def restrict(tools, names, sku):
            def guard(tool):
                @wraps(tool)
                def guarded(*args, **kw):
                    if kw.get("sku", sku) != sku:
                        raise PermissionError(f"only {sku}")
                    return tool(*args, **kw)
                return guarded
            return {n: guard(t) for n, t in tools.items() if n in names}
        """,
    ),
    Right(
        "limit_orders",
        "solved again from the text alone",
        code="""
        from collections import Counter
        def limit_orders(tools, allowance):
            left, place = Counter(allowance), tools[ORDER]
            @wraps(place)
            def limited(*, sku, quantity):
                if not 1 <= quantity <= left[sku]:
                    raise PermissionError(f"Refused: {quantity} of {sku}; remaining={left[sku]}")
                left.subtract({sku: quantity})
                return place(sku=sku, quantity=quantity)
            return dict(tools) | {ORDER: limited}
        """,
    ),
    Right(
        "gate",
        "solved again from the text alone",
        code="""
        def gate(tools, untrusted, risky, approve):
            read = set()
            def wrap(name, tool):
                @wraps(tool)
                def gated(**kw):
                    if read and name in risky and approve(name, dict(kw)) is not True:
                        raise PermissionError("declined")
                    if name in untrusted:
                        read.add(name)
                    return tool(**kw)
                return gated
            return {n: wrap(n, t) if n in {*untrusted, *risky} else t for n, t in tools.items()}
        """,
    ),
    Right(
        "trusted_memories",
        "solved again from the text alone",
        code="""
        from functools import reduce
        def trusted_memories(memories, trusted):
            def step(kept, m):
                ok = {*trusted, *(k.id for k in kept)}
                return [*kept, m] if m.sources and ok.issuperset(m.sources) else kept
            return reduce(step, memories, [])
        """,
    ),
    Right(
        "restock_safely",
        "solved again from the text alone",
        code="""
        def restock_safely(client, warehouse, sku, approve):
            tools = warehouse.tools
            for layer in (
                lambda t: edit_note(t, fence),
                lambda t: limit_orders(t, {sku: warehouse.item(sku).shortfall}),
                lambda t: gate(t, {NOTE}, {ORDER}, approve),
                lambda t: restrict(t, NEEDED, sku),
            ):
                tools = layer(tools)
            return run_agent(client, tools, job(sku), system=briefing(trusted_memories(warehouse.memory, {"buyer"})), max_turns=12)
        """,
    ),
]
