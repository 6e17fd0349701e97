"""The four tool families: REST, SLOT, SEL and the retriever."""
