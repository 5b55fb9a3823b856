[(jsx_opening_element name: (_) @inner) (jsx_self_closing_element name: (_) @inner)] @call
(jsx_text) @string
