memory:
  root_dir: ../memory
  global_memory_dir: global
  conversation_memory_dir: conversations
  index_path: memory_index.json
  max_memory_chars: 2000

  vector_retrieval:
    backend: fastembed
    # Get it with `smalti models pull BAAI/bge-small-zh-v1.5`. Until then, keywords are used.
    model_name_or_path: BAAI/bge-small-zh-v1.5
    local_files_only: true

  compression:
    enabled: true
    method: rule  # or llm, auto or none
    max_doc_chars: 4000
    llm:
      model_config: model.yaml
      fallback_to_rule: true

  update:
    enabled: false
