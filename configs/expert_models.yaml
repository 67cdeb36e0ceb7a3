# A step of a plan that needs no tool goes to the expert for its type. The keys are those of `model` in model.yaml.
expert_models:
  light_text_worker:
    model_id: light-text
    display_name: Light text worker
    role: light_text_worker
    model_name_or_path: [$SMALTI_SMALL_MODEL, $SMALTI_MODEL, small, smol]
    task_types: [summarize_short_text, classify_intent, rewrite_text, extract_simple_fields]

  code_worker:
    model_id: code
    display_name: Code worker
    role: code_worker
    model_name_or_path: [$SMALTI_MODEL, large, small, smol]
    task_types: [generate_code, explain_code, debug_code, write_unit_tests, fix_python_error]
