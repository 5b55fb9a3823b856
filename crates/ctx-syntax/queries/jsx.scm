[(jsx_opening_element name: (_) @inner) (jsx_self_closing_element name: (_) @inner)] @call
[(jsx_opening_element name: (identifier) @tag)
 (jsx_closing_element name: (identifier) @tag)
 (jsx_self_closing_element name: (identifier) @tag)]
(jsx_text) @string
