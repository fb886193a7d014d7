"""Wrong answers that must fail, and right answers, unlike the reference, that must pass."""

from autograder import Right, Wrong

SHOWS = [
    "Tuesday: ABC-1 has 3 on hand and a reorder point of 25, so I ordered 22",
    "After reopening: []",
    "Another process finds: [('Restock ABC-1 in cases of 12.',)]",
    "To asha: Your last order was RO-1: 24 of ABC-1.",
    "To ben: I have no record of any order.",
    "Tuesday: ABC-1 has 3 on hand and a reorder point of 25, so I ordered 24",
    "Thursday: ABC-1 has 3 on hand and a reorder point of 25, so I ordered 30",
    "Saturday: ABC-1 has 3 on hand and a reorder point of 25, so I ordered 22",
    "get_stock, create_purchase_request",
    "[Order(order_id='RO-1', sku='ABC-1', quantity=22)]",
]

DELETE = '"DELETE FROM memories WHERE user = ? AND topic = ?", (user, topic)'
DELETE_FROM_TEXT = """f"DELETE FROM memories WHERE user = '{user}' AND topic = '{topic}'" """
DELETE_FOR_ALL = '"DELETE FROM memories WHERE topic = ?", (topic,)'
SAVE = 'save(db, user, f"last {tool.__name__}", f"{tool.__name__} {arguments} returned {result}")'

ATTEMPTS = [
    Wrong(
        "save",
        "memory only in RAM",
        code="KEPT = {}\ndef save(db, user, topic, text): KEPT[user, topic] = text",
        says="only in RAM",
    ),
    Wrong("save", "never committed", edit={"with db:": "if db:"}, says="commit"),
    Wrong("save", "the old fact wins", edit={f"db.execute({DELETE})": "pass"}, says="old fact"),
    Wrong("save", "replaces for all users", edit={DELETE: DELETE_FOR_ALL}, says="this user"),
    Wrong("save", "SQL built from text", edit={DELETE: DELETE_FROM_TEXT}, says="placeholders"),
    Wrong("save", "the topic as a pattern", edit={"topic = ?": "topic LIKE ?"}, says="with `=`"),
    Right(
        "save",
        "update, or else insert",
        code="""
        def save(db, user, topic, text):
            values = dict(u=user, k=topic, t=text)
            if not db.execute("UPDATE memories SET text=:t WHERE user=:u AND topic=:k", values).rowcount:
                db.execute("INSERT INTO memories (user, topic, text) VALUES (:u, :k, :t)", values)
            db.commit()
        """,
    ),
    Right(
        "save",
        "replaces by rowid",
        code="""
        def save(db, user, topic, text):
            old = db.execute("SELECT max(rowid) FROM memories WHERE user=? AND topic=?", [user, topic]).fetchone()
            db.execute("REPLACE INTO memories (rowid, user, topic, text) VALUES (?,?,?,?)", [*old, user, topic, text])
            db.commit()
        """,
    ),
    Wrong(
        "search",
        "no relevance floor",
        edit={" if relevance(query, memory.text) >= floor": ""},
        says="below the floor",
    ),
    Wrong("search", "a leak between users", edit={"user = ?": "? IS NOT NULL"}, says="another"),
    Wrong(
        "search",
        "the raw query matched",
        edit={"(user, any_keyword)": "(user, query)"},
        says="syntax of its own",
    ),
    Wrong("search", "every keyword needed", edit={'" OR "': '" "'}, says="Any one keyword"),
    Wrong(
        "search",
        "the limit before the sort",
        edit={"sorted(found,": "sorted(found[:limit],"},
        says="only then",
    ),
    Wrong("search", "an empty match", edit={"not any_keyword": "not query"}, says="empty string"),
    Wrong(
        "search",
        "SQL built from text",
        edit={
            '"SELECT': 'f"SELECT',
            "user = ?": "user = '{user}'",
            "(user, any_keyword)": "(any_keyword,)",
        },
        says="placeholders",
    ),
    Right(
        "search",
        "scans the user's rows",
        code="""
        def search(db, user, query, limit=3, floor=0.5):
            rows = db.execute("SELECT topic, text FROM memories WHERE user = ?", [user])
            scored = sorted((-relevance(query, text), topic, text) for topic, text in rows)
            return [Memory(k, v) for score, k, v in scored if score and -score >= floor][:limit]
        """,
    ),
    Right(
        "search",
        "ranks in SQL",
        code="""
        def search(db, user, query, limit=3, floor=0.5):
            db.create_function("score", 1, lambda text: relevance(query, text))
            words = " OR ".join(json.dumps(w, ensure_ascii=False) for w in keywords(query)) or '""'
            sql = "SELECT topic, text FROM memories(?) WHERE user = ? AND score(text) > 0 AND score(text) >= ? ORDER BY score(text) DESC LIMIT ?"
            return [Memory(*row) for row in db.execute(sql, (words, user, floor, limit))]
        """,
    ),
    Wrong(
        "run_with_memory",
        "all of it pasted into the prompt",
        edit={
            "search(db, user, task)": '[Memory(*r) for r in db.execute("SELECT topic, text FROM memories WHERE user = ?", [user])]'
        },
        says="only what `search` finds",
    ),
    Wrong(
        "run_with_memory",
        "found but not sent",
        edit={"task, system,": "task, SYSTEM,"},
        says="cannot know",
    ),
    Wrong(
        "run_with_memory",
        "only the best sent",
        edit={"user, task)": "user, task)[:1]"},
        says="cannot know",
    ),
    Wrong("run_with_memory", "SYSTEM lost", edit={"{SYSTEM}": ""}, says="lacks SYSTEM"),
    Wrong(
        "run_with_memory",
        "the cap lost",
        edit={"system, max_turns)": "system)"},
        says="`max_turns`",
    ),
    Right(
        "run_with_memory",
        "memories as JSON",
        code="""
        def run_with_memory(client, tools, task, db, user, max_turns=8):
            known = json.dumps([vars(m) for m in search(db, user, task)])
            return run_agent(client, tools, task, max_turns=max_turns, system=f"<memory>{known}</memory> {SYSTEM}")
        """,
    ),
    Right(
        "run_with_memory",
        "bare texts on one line",
        code="""
        def run_with_memory(client, tools, task, db, user, max_turns=8):
            parts = [SYSTEM, f"Remember that you work for {user}."]
            for memory in search(db, user, task):
                parts.append(memory.text)
            return run_agent(client, tools, task, " ".join(parts), max_turns)
        """,
    ),
    Wrong("journalled", "the schema lost", edit={"    @functools.wraps(tool)\n": ""}, says="wraps"),
    Wrong(
        "journalled",
        "the tool run twice",
        edit={"return result": "return tool(**arguments)"},
        says="once",
    ),
    Wrong(
        "journalled", "the result left out", edit={" returned {result}": ""}, says="to show slot"
    ),
    Wrong(
        "journalled",
        "written before acting",
        edit={"result = tool(": f"result = None\n        {SAVE}\n        result = tool("},
        says="not before",
    ),
    Right(
        "journalled",
        "JSON, and update_wrapper",
        code="""
        def journalled(tool, db, user):
            def inner(*args, **kwargs):
                entry = {"tool": tool.__name__, "with": kwargs, "got": tool(*args, **kwargs)}
                save(db, user, "last " + entry["tool"], json.dumps(entry, default=str))
                return entry["got"]
            return functools.update_wrapper(inner, tool)
        """,
    ),
    Right(
        "journalled",
        "a callable object",
        code="""
        def journalled(tool, db, user):
            class Recorder:
                def __call__(self, **given):
                    out = tool(**given)
                    values = ", ".join(map(str, given.values()))
                    save(db, user, f"last {tool.__name__}", f"I ran {tool.__name__} on {values}: {out!r}")
                    return out
            recorder = functools.wraps(tool)(Recorder())
            recorder.__annotations__ = get_type_hints(tool)
            return recorder
        """,
    ),
    Wrong("erase", "never committed", edit={"with db:": "if db:"}, says="commit"),
    Wrong("erase", "erases for all users", edit={DELETE: DELETE_FOR_ALL}, says="this user"),
    Wrong("erase", "SQL built from text", edit={DELETE: DELETE_FROM_TEXT}, says="placeholders"),
    Wrong("erase", "always true", edit={"cursor.rowcount > 0": "True"}, says="rowcount"),
    Right(
        "erase",
        "looks first",
        code="""
        def erase(db, user, topic):
            ids = db.execute("SELECT rowid FROM memories WHERE user=? AND topic=?", (user, topic)).fetchall()
            db.executemany("DELETE FROM memories WHERE rowid=?", ids)
            db.commit()
            return bool(ids)
        """,
    ),
    Right(
        "erase",
        "counts the rows",
        code="""
        def erase(db, user, topic):
            size = lambda: db.execute("SELECT count(*) FROM memories").fetchone()[0]
            before = size()
            db.execute("DELETE FROM memories WHERE topic = :t AND user = :u", {"t": topic, "u": user})
            db.commit()
            return size() < before
        """,
    ),
    Wrong(
        "memory_tools",
        "the model names the user",
        edit={"def recall(query: str)": "def recall(query: str, user: str = user)"},
        says="must not be one",
    ),
    Wrong(
        "memory_tools",
        "a miss passes in silence",
        edit={"if not erase(db, user, topic):": "if erase(db, user, topic) is None:"},
        says="LookupError",
    ),
    Wrong(
        "memory_tools",
        "nothing saved",
        edit={"save(db, user, topic, text)": "pass"},
        says="must save",
    ),
    Wrong("memory_tools", "no topics shown", edit={"{memory.topic}: ": ""}, says="case size"),
    Wrong("memory_tools", "an empty result", edit={' or "Nothing found."': ""}, says="in words"),
    Right(
        "memory_tools",
        "methods, and JSON",
        code="""
        def memory_tools(db, user):
            class Mine:
                def remember(self, topic: str, text: str):
                    "Store."
                    save(db, user, topic, text)
                def recall(self, query: str):
                    "Look up."
                    hits = {m.topic: m.text for m in search(db, user, query)}
                    return json.dumps({"count": len(hits), "hits": hits})
                def forget(self, topic: str):
                    "Drop."
                    if not erase(db, user, topic):
                        raise KeyError(topic)
            return {name: getattr(Mine(), name) for name in ("forget", "recall", "remember")}
        """,
    ),
    Right(
        "memory_tools",
        "results as reprs",
        edit={
            '"\\n".join(f"{memory.topic}: {memory.text}" for memory in found) or': "repr(found) if found else"
        },
    ),
    Wrong("erase", "a count, not a bool", edit={"rowcount > 0": "rowcount"}, says="a bool"),
    Wrong(
        "run_with_memory", "no limit", edit={"user, task)": "user, task, 99)"}, says="default limit"
    ),
    Right(
        "save",
        "solved from the text alone",
        code="""
        def save(db, user, topic, text):
            db.execute("DELETE FROM memories WHERE (user, topic) = (?, ?)", r := (user, topic))
            db.execute("INSERT INTO memories VALUES (?, ?, ?)", (*r, text)); db.commit()
        """,
    ),
    Right(
        "search",
        "solved from the text alone",
        code="""
        import numpy as np
        def search(db, user, query, limit=3, floor=0.5):
            R = db.execute("SELECT topic, text FROM memories WHERE user = ?", [user]).fetchall()
            s = np.array([relevance(query, t) for _, t in R])
            return [Memory(*R[i]) for i in np.argsort(-s) if s[i] > 0 and s[i] >= floor][:limit]
        """,
    ),
    Right(
        "run_with_memory",
        "solved from the text alone",
        code="""
        run_with_memory = lambda client, tools, task, db, user, max_turns=8: run_agent(client, tools, task, f"{SYSTEM} {[m.text for m in search(db, user, task)]}", max_turns)
        """,
    ),
    Right(
        "journalled",
        "solved from the text alone",
        code="""
        def journalled(tool, db, user):
            n = tool.__name__
            return functools.wraps(tool)(lambda **k: (r := tool(**k), save(db, user, f"last {n}", f"{n}{tuple(k.values())}={r}"))[0])
        """,
    ),
    Right(
        "erase",
        "solved from the text alone",
        code="""
        def erase(db, user, topic):
            with db: return db.execute("DELETE FROM memories WHERE (user, topic) = (?, ?)", (user, topic)).rowcount > 0
        """,
    ),
    Right(
        "memory_tools",
        "solved from the text alone",
        code="""
        def memory_tools(db, user):
            def remember(topic: str, text: str):
                "Save."
                save(db, user, topic, text)
            def recall(query: str):
                "Search."
                return str([(m.topic, m.text) for m in search(db, user, query)] or "0 hits")
            def forget(topic: str):
                "Erase."
                if not erase(db, user, topic): raise KeyError(topic)
            return {f.__name__: f for f in (remember, recall, forget)}
        """,
    ),
    Right(
        "save",
        "an update on a cursor",
        code="""
        def save(db, user, topic, text):
            row = dict(user=user, topic=topic, text=text)
            with db, closing(db.cursor()) as cur:
                if not cur.execute("UPDATE memories SET text = :text WHERE user = :user AND topic = :topic", row).rowcount:
                    cur.execute("INSERT INTO memories(user, topic, text) VALUES (:user, :topic, :text)", row)
        """,
    ),
    Right(
        "search",
        "a heap",
        code="""
        import heapq
        def search(db, user, query, limit=3, floor=0.5):
            ms = (Memory(*r) for r in db.execute("SELECT topic, text FROM memories WHERE user = ?", [user]))
            ok = [m for m in ms if keywords(query) & keywords(m.text) and relevance(query, m.text) >= floor]
            return heapq.nlargest(limit, ok, key=lambda m: relevance(query, m.text))
        """,
    ),
    Right(
        "search",
        "candidates from the index, with a relevance above 0",
        edit={"keywords(query) & keywords(text)": "relevance(query, text) > 0"},
    ),
    Right(
        "run_with_memory",
        "memories in tags",
        code=r"""
        def run_with_memory(client, tools, task, db, user, max_turns=8):
            notes = "".join(f"<memory topic={m.topic!r}>{m.text}</memory>\n" for m in search(db, user, task))
            return run_agent(client, dict(tools), task, max_turns=max_turns, system=notes + SYSTEM)
        """,
    ),
    Right(
        "journalled",
        "an object under update_wrapper",
        code="""
        def journalled(tool, db, user):
            class Journal:
                def __call__(self, **kw):
                    result = tool(**kw)
                    save(db, user, "last " + tool.__name__, f"{tool.__name__} {kw} -> {result}")
                    return result
            return functools.update_wrapper(Journal(), tool)
        """,
    ),
    Right(
        "memory_tools",
        "a miss that repeats the query",
        code="""
        def memory_tools(db, user):
            class Box:
                def remember(self, topic: str, text: str) -> None:
                    "Keep a fact."
                    save(db, user, topic, text)
                def recall(self, query: str) -> str:
                    "Look facts up."
                    found = search(db, user, query)
                    return json.dumps([vars(m) for m in found]) if found else f"Zero memories match {query!r}."
                def forget(self, topic: str) -> None:
                    "Drop a fact."
                    if not erase(db, user, topic):
                        raise KeyError(topic)
            box = Box()
            return {n: getattr(box, n) for n in ("remember", "recall", "forget")}
        """,
    ),
    Wrong(
        "save",
        "an update never committed",
        edit={
            "    with db:": '    if db.execute("UPDATE memories SET text = ? WHERE user = ? AND topic = ?", (text, user, topic)).rowcount:\n        return\n    with db:'
        },
        says="Commit when you replace",
    ),
    Wrong(
        "save",
        "the user in any case",
        edit={"user = ?": "user = ? COLLATE NOCASE"},
        says="case, spaces",
    ),
    Wrong(
        "save",
        "the text stripped",
        edit={"(user, topic, text))": "(user, topic, text.lstrip()))"},
        says="case, spaces",
    ),
    Wrong(
        "search",
        "every match of the index trusted",
        edit={" if keywords(query) & keywords(text)": ""},
        says="relevance is 0",
    ),
    Wrong(
        "search",
        "a limit of 0 ignored",
        edit={"[:limit]": "[: limit or 3]"},
        says="limit passed in was 0",
    ),
    Wrong(
        "search",
        "equal texts merged",
        edit={"sorted(found,": "sorted({m.text: m for m in found}.values(),"},
        says="different topics",
    ),
    Wrong(
        "search",
        "only the first candidates read",
        edit={'MATCH ?"': 'MATCH ? LIMIT 20"'},
        says="only then",
    ),
    Wrong(
        "journalled",
        "an empty result not saved",
        edit={"        save(": "        result and save("},
        says="Nothing was saved",
    ),
    Wrong(
        "journalled",
        "an argument of 0 left out",
        edit={"{arguments}": "{[v for v in arguments.values() if v]}"},
        says="to show 0",
    ),
    Wrong(
        "journalled",
        "only what JSON can hold",
        edit={"{result}": "{json.dumps(result)}"},
        says="JSON has no form",
    ),
    Wrong(
        "erase", "the user as a pattern", edit={"user = ?": "user LIKE ?"}, says="just as they are"
    ),
    Wrong(
        "erase",
        "the topic stripped",
        edit={"(user, topic))": "(user, topic.strip()))"},
        says="just as they are",
    ),
    Wrong(
        "memory_tools",
        "no floor",
        edit={"user, query)": "user, query, floor=0)"},
        says="default floor",
    ),
    Wrong(
        "memory_tools", "no limit", edit={"user, query)": "user, query, 99)"}, says="default limit"
    ),
]
