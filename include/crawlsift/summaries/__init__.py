"""Results as plain text, for terminals and task logs. Addresses are never wrapped or cut."""
