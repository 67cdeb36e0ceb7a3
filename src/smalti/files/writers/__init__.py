"""Makes and changes spreadsheets, charts and documents. Each library is loaded when it is first needed."""
