//! The macro that declares the attributes of nodes.

/// Each line gives one attribute its variant of `NodeAttribute`, name, field, type and default, as in
/// [`vocabulary::declare`](crate::scene::vocabulary::declare). The word after `in` says which struct has the field:
///
/// - `node` is `Attributes`, which every node holds for itself. It is for what differs within a crowd.
/// - `shared` is `SharedAttributes`, which nodes that are alike share.
/// - `drag` and `body` are `DragRule` and `BodyRule`, which a node has only once one of their attributes is set.
macro_rules! node_attributes {
    ($(
        $(#[doc = $help:literal])+
        $variant:ident($name:literal $(, $kind:ident)?) in
            $(node.$own:ident)? $(shared.$shared:ident)? $(drag.$drag:ident)? $(body.$body:ident)?:
            $type:ty $(= $default:literal)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum NodeAttribute {
            $($(#[doc = $help])+ $variant,)*
        }

        const COUNT: usize = [$($name),*].len();

        static SPECS: [AttributeSpec; COUNT] = [$(
            AttributeSpec::new::<$type>($name, concat!($($help),+))$(.of_kind(Kind::$kind))?$(.with_default($default))?,
        )*];

        /// The attributes of `<node>`, and of the elements that take the same ones.
        pub const NODE_ATTRIBUTES: &[&AttributeSpec] = &[&ID, $(&SPECS[NodeAttribute::$variant as usize]),*];

        impl NodeAttribute {
            pub const ALL: [Self; COUNT] = [$(Self::$variant),*];
        }

        /// Nodes in a crowd mostly differ in position, rotation and colour. They share the rest until one of those is set.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Attributes {
            $($(pub $own: $type,)?)*
            #[serde(with = "shared")]
            shared_attributes: Arc<SharedAttributes>,
        }

        /// An attribute that is `None` is inherited.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(remote = "Self")]
        pub struct SharedAttributes {
            $($(pub $shared: $type,)?)*
            pub drag: Option<Box<DragRule>>,
            /// `None` stands for the defaults, so that a scene with no physics does not store them.
            pub body: Option<Box<BodyRule>>,
        }

        shareable!(SharedAttributes);

        /// How dragging a node is constrained.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct DragRule {
            $($(pub $drag: $type,)?)*
        }

        /// How a node takes part in physics.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct BodyRule {
            $($(pub $body: $type,)?)*
        }

        impl Default for Attributes {
            fn default() -> Self {
                static DEFAULTS: LazyLock<Attributes> = LazyLock::new(|| Attributes {
                    $($($own: NodeAttribute::$variant.default_as(),)?)*
                    shared_attributes: Arc::new(SharedAttributes {
                        $($($shared: NodeAttribute::$variant.default_as(),)?)*
                        drag: None,
                        body: None,
                    }),
                });
                DEFAULTS.clone()
            }
        }

        impl Default for DragRule {
            fn default() -> Self {
                Self { $($($drag: NodeAttribute::$variant.default_as(),)?)* }
            }
        }

        impl Default for BodyRule {
            #[inline]
            fn default() -> Self {
                static DEFAULTS: LazyLock<BodyRule> =
                    LazyLock::new(|| BodyRule { $($($body: NodeAttribute::$variant.default_as(),)?)* });
                *DEFAULTS
            }
        }

        impl Attributes {
            /// `None` for an optional attribute that is not set.
            pub fn get(&self, attribute: NodeAttribute) -> Option<Value> {
                match attribute {$(
                    NodeAttribute::$variant => ToValue::as_value(
                        $(&self.$own)?
                        $(&self.$shared)?
                        $(&self.drag.as_ref()?.$drag)?
                        $(&self.body().$body)?
                    ),
                )*}
            }

            /// `value` is already converted to the attribute's kind.
            fn store(&mut self, attribute: NodeAttribute, value: Option<&Value>) {
                match attribute {$(
                    NodeAttribute::$variant => {
                        $(self.$own)?
                        $(self.shared_mut().$shared)?
                        $(self.shared_mut().drag.get_or_insert_default().$drag)?
                        $(self.shared_mut().body.get_or_insert_default().$body)?
                            = AttributeType::read(value)
                    }
                )*}
            }
        }
    };
}

pub(super) use node_attributes;
