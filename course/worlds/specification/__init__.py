"""User requirements, and the functional specification that an agent drafts from them."""
