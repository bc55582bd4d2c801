"""The optional LLM. `pipeline.llm.asking.ask` is the way in."""
