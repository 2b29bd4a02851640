//! The macros that declare elements, attributes and choices.
//!
//! An attribute is one line under its help:
//!
//! ```text
//! /// The vertical angle of view.
//! FOV("fov", Size): f32 = "60";
//! ```
//!
//! - `FOV` becomes a [`Key`](super::Key), so that `settings.get(viewpoint::FOV)` gives an `f32`. A key that no code
//!   reads is a dead-code warning. Start its name with `_` if that is intended.
//! - `Size` is the [`Kind`](super::Kind). It may be left out when the type accepts any value of its own kind.
//! - The default is written as in a scene. Without one, an `Option` is optional and any other type is required.
//! - Flags may follow after a comma. Each sets the like-named field of [`AttributeSpec`](super::AttributeSpec), where
//!   it is explained.

/// Declares an element as a module of keys. Builder methods of [`ElementSpec`](super::ElementSpec) may follow it.
/// One is `.one_per_node()`, which makes a second such element on a node a fault.
/// `..group::ALL;` takes in attributes that several elements share.
macro_rules! element {
    (
        $(#[doc = $help:literal])+
        pub mod $module:ident($name:literal) {
            $(..$leading_group:expr;)*
            $(
                $(#[doc = $key_help:literal])+
                $key:ident $name_and_kind:tt: $type:ty $(= $default:literal)? $(, $flag:ident)*;
                $(..$group:expr;)*
            )*
        }
        $(.$builder:ident($($argument:expr)?))*
    ) => {
        $(#[doc = $help])+
        pub mod $module {
            #[allow(unused_imports)]
            use super::*;
            use $crate::scene::vocabulary::{AttributeSpec, ElementSpec, Tag};

            $crate::scene::vocabulary::declare::keys! {
                $($(#[doc = $key_help])+ $key $name_and_kind: $type $(= $default)? $(, $flag)*;)*
            }

            /// Stands for this element where a trait needs a type.
            pub enum Element {}

            impl Element {
                pub const fn spec(tag: Tag) -> ElementSpec {
                    const GROUPS: &[&[&AttributeSpec]] = &[$($leading_group,)* $(&[&specs::$key], $($group,)*)*];
                    ElementSpec::new(tag, $name, concat!($($help),+), GROUPS)$(.$builder($($argument)?))*
                }
            }
        }
    };
}

/// Declares attributes that several elements share, as a module of keys. `ALL` in that module lists them.
macro_rules! attributes {
    (
        $(#[doc = $about:literal])+
        pub mod $module:ident {
            $(
                $(#[doc = $help:literal])+
                $key:ident $name_and_kind:tt: $type:ty $(= $default:literal)? $(, $flag:ident)*;
            )+
        }
    ) => {
        $(#[doc = $about])+
        pub mod $module {
            #[allow(unused_imports)]
            use super::*;

            $crate::scene::vocabulary::declare::keys! {
                $($(#[doc = $help])+ $key $name_and_kind: $type $(= $default)? $(, $flag)*;)+
            }

            pub const ALL: &[&$crate::scene::vocabulary::AttributeSpec] = &[$(&specs::$key),+];
        }
    };
}

/// Gives each attribute a spec and a key. Lists of attributes name only the specs, so an unread key stays unused.
macro_rules! keys {
    ($(
        $(#[doc = $help:literal])+
        $key:ident($name:literal $(, $kind:ident)?): $type:ty $(= $default:literal)? $(, $flag:ident)*;
    )*) => {
        $(
            $(#[doc = $help])+
            pub const $key: $crate::scene::vocabulary::Key<$type> = $crate::scene::vocabulary::Key::new(&specs::$key);
        )*

        mod specs {
            #[allow(unused_imports)]
            use {super::*, $crate::scene::vocabulary::{AttributeSpec, Kind as AttributeKind}};

            $(
                pub static $key: AttributeSpec = AttributeSpec::new::<$type>($name, concat!($($help),+))
                    $(.of_kind(AttributeKind::$kind))? $(.with_default($default))? $(.$flag())*;
            )*
        }
    };
}

/// Declares an enum that an attribute chooses from, or with `impl` gives words to an enum from elsewhere.
/// `unsupported` lists the words that VC also accepts.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        pub enum $type:ident { $($variant:ident = $word:literal),+ $(,)? }
        $(unsupported $unsupported:expr)?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $($variant),+
        }

        $crate::scene::vocabulary::choice!(impl $type { $($variant = $word),+ } $(unsupported $unsupported)?);
    };
    (impl $type:ident { $($variant:ident = $word:literal),+ $(,)? } $(unsupported $unsupported:expr)?) => {
        impl $crate::scene::vocabulary::Choice for $type {
            const VALUES: &[Self] = &[$(Self::$variant),+];
            const WORDS: &[&str] = &[$($word),+];
            $(const UNSUPPORTED: &[&str] = &$unsupported;)?
        }
    };
}

pub(crate) use {attributes, choice, element, keys};
