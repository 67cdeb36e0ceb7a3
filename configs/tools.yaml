# To add a skill, write skills/NAME.py with a function NAME, describe it under `tools`, and list it in a toolset.
default_toolset: basic_tools

settings:
  data_root: ../data

toolsets:
  basic_tools:
    - calculator
    - file_reader
    - local_file_search
    - table_analyzer
    - format_converter
  extended_tools:
    - calculator
    - file_reader
    - local_file_search
    - table_analyzer
    - format_converter
    - document_reader
    - read_then_convert
    - python_sandbox
    - python_unit_test_sandbox
    - web_search

tools:
  calculator:
    module: skills.calculator
    function: calculator
    description: Work out any arithmetic.
    parameters:
      expression: {type: string, description: "Numbers, brackets and + - * / // % **"}
    required: [expression]
    returns:
      result: {type: number, description: The value}

  file_reader:
    module: skills.file_reader
    function: file_reader
    description: Read a .txt or .md file whose path is known.
    parameters:
      path: {type: string, description: The file's path in the data folder}
      max_chars: {type: integer, description: The most characters to return}
    required: [path]
    returns:
      content: {type: string, description: The text}
      num_chars: {type: integer, description: Its length}
      source: {type: string, description: The path in the data folder}
      truncated: {type: boolean, description: Whether there is more}

  local_file_search:
    module: skills.local_file_search
    function: local_file_search
    description: Find something in the user's notes when no path is known.
    parameters:
      query: {type: string, description: A few keywords}
      root_dir: {type: string, description: "The folder to search, with all below it"}
      file_types: {type: array, items: {type: string}, description: The suffixes to search}
      top_k: {type: integer, description: The most files to return}
    required: [query]
    returns:
      query_terms: {type: array, description: The words that were sought}
      results: {type: array, description: The best files first}

  table_analyzer:
    module: skills.table_analyzer
    function: table_analyzer
    description: Count a .csv or .tsv table's rows, and get min, max and mean.
    parameters:
      path: {type: string, description: The table's path in the data folder}
      max_rows_preview: {type: integer, description: How many rows to show}
      describe: {type: boolean, description: Whether to work out statistics}
    required: [path]
    returns:
      path: {type: string, description: The table's path}
      num_rows: {type: integer, description: Without the header}
      num_columns: {type: integer, description: How many columns}
      columns: {type: array, description: Their names}
      preview: {type: array, description: The first rows}
      describe: {type: object, description: Statistics by numeric column}

  format_converter:
    module: skills.format_converter
    function: format_converter
    description: 'Save text as a new file: lines as a Markdown list, or "key: value" lines as JSON.'
    parameters:
      text: {type: string, description: The text to convert}
      target_format: {type: string, description: markdown or json}
      output_filename: {type: string, description: The new file's name}
    required: [text, target_format]
    returns:
      formatted_text: {type: string, description: The converted text}
      generated_file_path: {type: string, description: Where it was saved}

  document_reader:
    module: skills.document_reader
    function: document_reader
    description: Read a PDF, Word or PowerPoint document.
    parameters:
      path: {type: string, description: The document's path in the data folder}
      max_chars: {type: integer, description: The most characters to return}
    required: [path]
    returns:
      content: {type: string, description: The text}
      num_chars: {type: integer, description: Its length}
      source: {type: string, description: The path in the data folder}
      truncated: {type: boolean, description: Whether there is more}
      file_type: {type: string, description: Its suffix}
      metadata: {type: object, description: Its size and its number of pages or parts}
      warnings: {type: array, description: What could not be read}

  read_then_convert:
    module: skills.read_then_convert
    function: read_then_convert
    description: Save a .txt or .md file's text as a new Markdown list or JSON file.
    parameters:
      path: {type: string, description: The file to read}
      target_format: {type: string, description: markdown or json}
      max_chars: {type: integer, description: The most characters to read}
      output_filename: {type: string, description: The new file's name}
    required: [path, target_format]
    returns:
      num_chars: {type: integer, description: Its length}
      source: {type: string, description: The path in the data folder}
      truncated: {type: boolean, description: Whether there is more}
      target_format: {type: string, description: The format written}
      formatted_text: {type: string, description: The converted text}
      generated_file_path: {type: string, description: Where it was saved}

  python_sandbox:
    module: skills.python_sandbox
    function: python_sandbox
    description: Run a short piece of Python, and get what it prints.
    parameters:
      code: {type: string, description: "The code. It can use math and statistics, but no other module and no file."}
      timeout_seconds: {type: number, description: How long it may run}
      max_output_chars: {type: integer, description: The most characters of output to return}
    required: [code]
    returns:
      status: {type: string, description: success or error}
      stdout: {type: string, description: What it printed}
      stderr: {type: string, description: Its errors}
      returncode: {type: integer, description: 0 if it ran to its end}
      timed_out: {type: boolean, description: Whether time ran out}
      truncated: {type: boolean, description: Whether the output was cut}
      workdir: {type: string, description: The folder that it ran in}

  python_unit_test_sandbox:
    module: skills.python_unit_test_sandbox
    function: python_unit_test_sandbox
    description: Run Python code, then check that each test's expression has its expected value.
    parameters:
      code: {type: string, description: The code to test}
      tests: {type: array, items: {type: object}, description: Each has an expression and its expected value}
      timeout_seconds: {type: number, description: How long it may all run}
      max_output_chars: {type: integer, description: The most characters of output to return}
    required: [code, tests]
    returns:
      status: {type: string, description: completed or error}
      passed_count: {type: integer, description: Tests that passed}
      failed_count: {type: integer, description: Tests that failed}
      all_passed: {type: boolean, description: Whether none failed}
      cases: {type: array, description: The outcome of each test}
      stdout: {type: string, description: What it printed}
      stderr: {type: string, description: Its errors}
      returncode: {type: integer, description: 0 if it ran to its end}
      timed_out: {type: boolean, description: Whether time ran out}
      truncated: {type: boolean, description: Whether the output was cut}
      workdir: {type: string, description: The folder that it ran in}

  web_search:
    module: skills.web_search
    function: web_search
    description: Search the web.
    parameters:
      query: {type: string, description: What to search for}
      top_k: {type: integer, description: The most results to return}
      timeout_seconds: {type: number, description: How long to wait for a search engine}
      mock_results: {type: array, items: {type: object}, description: "Results to return, with nothing sent"}
    required: [query]
    returns:
      query: {type: string, description: What was sought}
      source: {type: string, description: The search engine or mock}
      request_mode: {type: string, description: live or mock}
      results: {type: array, description: The best pages first}
