runtime:
  default_mode: prompt_json

# The first of the list that can be had is used. An entry is a name from `smalti models list`, a GGUF file,
# a Transformers folder, or a setting. docs/course.md also shows a server.
model:
  model_name_or_path: [$SMALTI_MODEL, large, small, smol3, smol]

# Each profile replaces keys of `model`. `large` is `model` as it is.
profiles:
  small:
    model_name_or_path: [$SMALTI_SMALL_MODEL, $SMALTI_MODEL, small, smol3, smol]
  large: {}

generation:
  max_new_tokens: 1024
  do_sample: false
  temperature: 0
  top_p: 1

context:
  max_input_tokens: 4096

outputs:
  save_prompt_text: true
