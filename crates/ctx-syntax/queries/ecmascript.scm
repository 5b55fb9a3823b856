; What JavaScript and TypeScript share.

(identifier) @identifier
[(shorthand_property_identifier) (shorthand_property_identifier_pattern)] @identifier @shorthand
(this) @this
(super) @super
(comment) @comment
[(string) (template_string) (regex)] @string @literal
[(number) (true) (false) (array)] @literal
(decorator) @attribute
[(export_statement) (lexical_declaration) (variable_declaration)] @wrapper
[(statement_block) (arrow_function) (function_expression) (generator_function) (for_statement) (for_in_statement)
 (catch_clause) (class)] @scope

; Imports and exports
(import_statement) @imports
(import_statement (import_clause (identifier) @alias @import.default) source: (_) @source)
(import_statement (import_clause (namespace_import (identifier) @alias) @import) source: (_) @source)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @name alias: (_)? @alias) @import))
  source: (_) @source)
(import_statement . source: (_) @source) @import
(export_statement (export_clause (export_specifier name: (_) @name alias: (_)? @alias) @import) source: (_) @source)
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @alias) @import) !source)
(export_statement (namespace_export (identifier) @alias) source: (_) @source) @import
(export_statement "*" source: (_) @source) @import.all
(export_statement "default" value: (_) @value) @export.default
(export_statement "default" declaration: (_ name: (_) @value)) @export.default
(assignment_expression
  left: (member_expression) @text
  right: [(identifier) (call_expression) (new_expression)] @value
  (#any-of? @text "module.exports")) @export.default
(variable_declarator
  name: (identifier) @alias
  value: (call_expression function: (_) @text arguments: (arguments . (string) @source))
  (#any-of? @text "require")) @import
(variable_declarator
  name: (object_pattern
    [(shorthand_property_identifier_pattern) @name (pair_pattern key: (_) @name value: (identifier) @alias)] @import)
  value: [(call_expression function: (_) @text arguments: (arguments . (string) @source))
          (await_expression (call_expression function: (_) @text arguments: (arguments . (string) @source)))]
  (#any-of? @text "require" "import"))

; Definitions
(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @definition.method
(pair
  key: (property_identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(variable_declarator name: (identifier) @name value: (class body: (_) @body) @open) @definition.class
(variable_declarator name: (identifier) @name value: (_)? @value) @definition.variable
(assignment_expression
  left: (member_expression object: (_) @text property: (_) @name)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#any-of? @text "exports" "module.exports")) @definition.function
(assignment_expression
  left: (member_expression
    object: [(identifier) @owner (member_expression object: (identifier) @owner property: (_) @text)]
    property: (_) @name)
  right: (function_expression body: (_) @body)
  (#any-of? @text "prototype")) @definition.method
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field

; Local variables
(variable_declarator name: [(object_pattern) (array_pattern)] @local.hoisted)
(call_expression
  function: (member_expression object: (_) @each property: (_) @text)
  arguments: (arguments . (arrow_function parameter: (_) @local))
  (#any-of? @text "map" "filter" "forEach" "find" "some" "every" "flatMap"))
(arrow_function parameter: (_) @local)
(function_expression name: (_) @local)
(catch_clause parameter: (_) @local)
(for_in_statement left: (_) @local "of" right: (_) @each)
(for_in_statement left: (_) @local)
[(assignment_pattern right: (_) @expression) (object_assignment_pattern right: (_) @expression)]
(computed_property_name) @expression

; Expressions
(member_expression object: (_) @object property: (_) @name) @member
(call_expression function: (_) @inner) @call
(new_expression constructor: (_) @type) @new
(subscript_expression object: (_) @inner) @element
[(parenthesized_expression . (_) @inner) (await_expression (_) @inner)] @same
