//! The little that is known about standard libraries: enough to follow the repository's own types through them.

use std::rc::Rc;

use super::Family;
use super::evaluate::Value;

/// Something defined outside the repository, perhaps holding values of a type that is defined inside.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Foreign<'a> {
    pub name: &'a str,
    holds: Option<Rc<Value<'a>>>,
    /// How many type arguments it has been given.
    arguments: u8,
}

/// Types that are used as if they were their argument.
const RUST_POINTERS: &str = "Box Rc Arc Cow Pin Ref RefMut MutexGuard LazyLock LazyCell Lazy";
const TRANSPARENT: &str = "Optional Type type ClassVar Final Annotated Awaitable \
                           Promise Awaited Readonly Partial Required NonNullable Omit Pick \
                           Task unique_ptr shared_ptr";
const CONTAINERS: &str =
    "array cell deque dict iterable iterator list lock map mutex option result sequence set tuple vec";
/// Methods whose result holds what their receiver holds.
const KEEPS: &str = "iter iter_mut into_iter as_ref as_mut as_deref as_deref_mut as_slice to_vec cloned copied rev \
                     filter skip take chain peekable by_ref drain values values_mut ok ok_or ok_or_else map_err or \
                     or_else context with_context clone to_owned slice concat sort reverse copy";
const OPENS: &str = "unwrap expect unwrap_or unwrap_or_else unwrap_or_default get_or_init get_or_insert_with";
const PICKS: &str = "first last get get_mut pop pop_front pop_back next peek find at shift setdefault";
/// Methods that so many library types have that the name alone says nothing.
const COMMON: &str = "add all any append apply as_ref as_str bind call catch clear clone close cmp collect concat \
                      contains copy count decode default delete encode entries eq error extend filter find first \
                      flush fmt forEach format from get has includes index insert into is_empty items iter join \
                      json keys last len lock map match new next open parse pop push read remove replace run send \
                      set setdefault slice sort split start take test text then toString to_string trim unwrap \
                      update values write Add Close Error Get Len Set Read String Write";

pub(super) fn is_standard_macro(name: &str) -> bool {
    ctx_text::words::is_among(
        name,
        "assert assert_eq dbg eprint eprintln format matches panic print println todo vec write writeln",
    )
}

pub(super) fn is_common_method(name: &str) -> bool {
    ctx_text::words::is_among(name, COMMON)
}

impl<'a> Foreign<'a> {
    pub fn named(name: &'a str) -> Value<'a> {
        Value::Foreign(Self { name, holds: None, arguments: 0 })
    }

    pub fn holding(name: &'a str, element: Value<'a>) -> Value<'a> {
        Value::Foreign(Self { name, holds: Some(Rc::new(element)), arguments: 1 })
    }

    /// With one more type argument. A map holds its second, anything else its first.
    pub fn applied(self, family: Family, argument: Value<'a>) -> Value<'a> {
        let is_map =
            ["Map", "Mapping", "Dict", "dict", "Record"].iter().any(|ending| self.name.ends_with(ending));
        match self.arguments {
            0 if ctx_text::words::is_among(
                self.name,
                if family == Family::Rust { RUST_POINTERS } else { TRANSPARENT },
            ) =>
            {
                argument
            }
            0 => Self::holding(self.name, argument),
            1 if is_map => Value::Foreign(Self { holds: Some(Rc::new(argument)), arguments: 2, ..self }),
            _ => Value::Foreign(self),
        }
    }

    /// After `type Result<T> = std::result::Result<T, E>`, the alias takes the first argument anew.
    pub fn reopened(self) -> Value<'a> {
        if self.element() == Value::Opaque { Self::named(self.name) } else { Value::Foreign(self) }
    }

    pub fn element(&self) -> Value<'a> {
        self.holds.as_deref().cloned().unwrap_or(Value::Opaque)
    }

    /// What it holds, unless it is a collection or an option, which have methods of their own.
    pub fn wrapped(&self) -> Option<Value<'a>> {
        let name = self.name.to_lowercase();
        let is_container = name.is_empty() || CONTAINERS.split(' ').any(|ending| name.ends_with(ending));
        (!is_container).then(|| self.element())
    }

    /// A library's function may hand back one of the repository's values. Its constructor does not, and in Go
    /// only the built-in functions do.
    pub fn called(self, family: Family, is_bare_name: bool) -> Value<'a> {
        let stays_foreign = match family {
            Family::Go => !is_bare_name,
            _ => self.name.starts_with(char::is_uppercase),
        };
        if stays_foreign { Value::Foreign(self) } else { Value::Opaque }
    }

    /// Whether anything at all can stand behind this type.
    pub fn is_any(&self) -> bool {
        ctx_text::words::is_among(self.name, "any Any object unknown Union Self")
            || ctx_text::words::is_among(self.name, RUST_POINTERS)
    }
}

/// The result of a method that the repository does not define.
pub(super) fn method_result<'a>(family: Family, receiver: Value<'a>, method: &str) -> Option<Value<'a>> {
    let optional = |value| if family == Family::Rust { Foreign::holding("Option", value) } else { value };
    match &receiver {
        _ if family == Family::Go => None,
        Value::Foreign(cell) if cell.name == "RefCell" && method == "get_mut" => Some(cell.element()),
        Value::Foreign(_) if ctx_text::words::is_among(method, KEEPS) => Some(receiver),
        Value::Foreign(foreign) if ctx_text::words::is_among(method, OPENS) => Some(foreign.element()),
        Value::Foreign(foreign) if ctx_text::words::is_among(method, PICKS) => {
            Some(optional(foreign.element()))
        }
        _ if family != Family::Rust => None,
        Value::Foreign(cell) if ctx_text::words::is_among(method, "borrow borrow_mut into_inner") => {
            Some(cell.element())
        }
        Value::Foreign(lock) if ctx_text::words::is_among(lock.name, "Mutex RwLock") => {
            Some(optional(lock.element()))
        }
        // These are derived, or belong to a pointer that was looked through.
        Value::Object(_) if ctx_text::words::is_among(method, "clone to_owned as_ref as_mut") => {
            Some(receiver)
        }
        _ if ctx_text::words::is_among(method, "to_string as_str as_bytes len") => Some(Foreign::named("")),
        _ => None,
    }
}

/// The result of `Type::name(…)` where the repository does not define `name`.
pub(super) fn associated_result<'a>(class: Value<'a>, name: &str) -> Option<Value<'a>> {
    let constructs = ctx_text::words::is_among(name, "new default from with_capacity");
    match &class {
        Value::Object(_) if constructs || name.starts_with(char::is_uppercase) => Some(class),
        Value::Foreign(foreign) if constructs && foreign.name != "Default" => Some(class),
        _ => None,
    }
}
