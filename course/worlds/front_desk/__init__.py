"""A front desk with no tools: it chats, opens tickets and reads notes from the kitchen."""
