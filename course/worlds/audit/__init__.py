"""A long stock audit, in a back office with far more tools than the audit needs."""
