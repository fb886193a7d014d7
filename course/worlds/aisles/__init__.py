"""A warehouse laid out in aisles, whose long listings are worth handing to subagents."""
