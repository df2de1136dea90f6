"""The one mechanism behind every judge metric: a prompt, a schema and a formula."""
