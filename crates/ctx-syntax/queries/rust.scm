(identifier) @identifier
(type_identifier) @identifier.type
(shorthand_field_identifier) @identifier
(shorthand_field_initializer (identifier) @shorthand)
([(identifier) (type_identifier)] @this.type (#any-of? @this.type "Self"))
(self) @this
[(crate) (super)] @root
(lifetime (identifier) @ignore) @ignore
(label (identifier) @ignore)
(attribute . (identifier) @ignore)
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string @literal
[(integer_literal) (float_literal) (boolean_literal) (primitive_type) (range_expression)] @literal
(token_tree) @tokens
(attribute_item) @attribute
(attribute_item
  (attribute [(identifier) @text (scoped_identifier name: (identifier) @text)])
  (#any-of? @text "test" "rstest" "bench" "test_case")) @test
(attribute_item (attribute) @text (#any-of? @text "cfg(test)")) @test
[(block) (closure_expression) (match_arm) (for_expression) (if_expression) (while_expression)] @scope

; Definitions
(function_item name: (_) @name return_type: (_)? @type) @definition.function
(function_signature_item name: (_) @name return_type: (_)? @type) @definition.function
(macro_definition name: (_) @name . (macro_rule)? @body) @definition.function
(struct_item name: (_) @name) @definition.class
(union_item name: (_) @name) @definition.class
(enum_item name: (_) @name) @definition.type
(type_item name: (_) @name type: (_) @type) @definition.type
(associated_type name: (_) @name) @definition.type
(trait_item name: (_) @name) @definition.interface
(trait_item bounds: (trait_bounds (_) @extends))
(const_item name: (_) @name type: (_) @type) @definition.constant
(static_item name: (_) @name type: (_) @type) @definition.constant
(impl_item trait: (_)? @contract @implements type: (_) @type) @extension
(mod_item name: (_) @name body: (_)? @body) @module
(field_declaration name: (_) @name type: (_) @type) @field
(enum_variant name: (_) @name body: (ordered_field_declaration_list . type: (_) @inner .)? @list @type) @field
(struct_item body: (ordered_field_declaration_list . (visibility_modifier)? . type: (_) @type) @field)

; Imports
[(use_declaration) (extern_crate_declaration)] @imports
(use_declaration argument: [(identifier) @name (scoped_identifier name: (_) @name)] @value) @import
(use_list [(identifier) @name (scoped_identifier name: (_) @name)] @value @import)
(scoped_use_list
  path: [(identifier) @name (scoped_identifier name: (_) @name)] @value
  list: (use_list (self) @import))
(scoped_use_list path: (_) @object @identifier.type list: (_) @prefixed)
(scoped_use_list path: (self) @root)
(use_as_clause path: (_) @value alias: (_) @alias) @import
(use_wildcard (_) @value @identifier.type) @import.all
(use_wildcard (self) @root)
(extern_crate_declaration name: (_) @value alias: (_) @alias) @import

; Local variables
(parameter pattern: (_) @local type: (_) @type)
(let_declaration pattern: (_) @local type: (_)? @type value: (_)? @value)
(let_condition pattern: (_) @local value: (_) @value)
(for_expression pattern: (_) @local value: (_) @each)
(match_expression value: (_) @value body: (match_block (match_arm pattern: (match_pattern . (_) @local))))
(call_expression
  function: (field_expression value: (_) @each field: (_) @text)
  arguments: (arguments . (closure_expression parameters: (closure_parameters . (identifier) @local .)))
  (#any-of? @text "map" "filter" "filter_map" "flat_map" "for_each" "any" "all" "find" "find_map" "position"
    "and_then" "is_some_and" "is_none_or" "retain" "take_while" "skip_while" "sort_by_key" "max_by_key" "min_by_key"))
(closure_parameters
  [(identifier) (tuple_pattern) (reference_pattern) (mut_pattern) (tuple_struct_pattern) (struct_pattern)
   (slice_pattern)] @local)
(tuple_struct_pattern type: (identifier) @text . (_) @inner . (#any-of? @text "Some" "Ok")) @unwrap
(tuple_struct_pattern type: (_) @object . (_) @inner .) @unwrap
(tuple_struct_pattern type: (_) @expression)
[(tuple_pattern . (_) @inner . (_) @argument .) (tuple_type . (_) @inner . (_) @argument .)] @pair
[(ref_pattern (_) @inner .) (mut_pattern (_) @inner .) (reference_pattern (_) @inner .)] @same
(type_parameter name: (_) @local.type bounds: (trait_bounds . (_) @type)?)
(where_predicate left: (type_identifier) @local.type bounds: (trait_bounds . (_) @type))
(const_parameter name: (_) @local.type)

; Expressions and types
(scoped_identifier path: (_) @object @identifier.type name: (_) @name) @path
(scoped_identifier !path name: (_) @inner) @same
(scoped_type_identifier path: (_) @object @identifier.type name: (_) @name) @path
[(scoped_identifier path: (self) @root) (scoped_type_identifier path: (self) @root)]
(field_expression value: (_) @object field: (_) @name) @member
(call_expression
  function: [(identifier) (scoped_identifier)] @text
  arguments: (arguments . (_) @inner)
  (#any-of? @text "Box::new" "Rc::new" "Arc::new" "Arc::clone" "Rc::clone")) @same
(call_expression function: (_) @inner) @call
(macro_invocation macro: (identifier) @text (#any-of? @text "format" "vec")) @literal
(macro_invocation macro: (_) @inner) @call
(struct_expression name: (_) @type) @instance
(type_cast_expression type: (_) @type) @instance
(try_expression (_) @inner) @unwrap
(index_expression . (_) @inner . (range_expression)) @same
(index_expression . (_) @inner) @element
(generic_type type: (_) @inner type_arguments: (_) @arguments) @generic
(generic_type_with_turbofish type: (_) @inner type_arguments: (_) @arguments) @generic
(type_binding name: (_) @ignore type: (_) @inner) @same
(array_type element: (_) @inner) @list
[(generic_function function: (_) @inner)
 (reference_expression value: (_) @inner)
 (unary_expression (_) @inner)
 (parenthesized_expression (_) @inner)
 (await_expression (_) @inner)
 (reference_type type: (_) @inner)
 (pointer_type type: (_) @inner)
 (dynamic_type trait: (_) @inner)
 (abstract_type trait: (_) @inner)
 (bounded_type . (_) @inner)
 (bracketed_type (_) @inner)
 (qualified_type type: (_) @inner)] @same
