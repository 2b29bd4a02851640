//! What a node is fitted with. A part keeps its attributes as the vocabulary types them, so any
//! one can be read and set by name, and keeps the [`PartData`] worked out from them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::shape::{Cage, is_appearance};
use super::vocabulary::{AttributeSpec, ElementSpec};
use super::{PartData, Samples, Shader, SpringMesh, Texture};
use crate::diagnostic::{Limit, Limits, Problem, Result};
use crate::mesh::Mesh;
use crate::value::{Color, Text, Value};

#[derive(Clone)]
pub struct Part {
    pub settings: Settings,
    pub data: PartData,
}

#[derive(Clone, PartialEq)]
pub struct Settings {
    pub spec: &'static ElementSpec,
    pub id: Text,
    written: SmallVec<[(&'static str, Value); 1]>,
    /// `None` for the many parts that have none.
    assets: Option<Arc<Assets>>,
}

/// What a part's children and files gave it. Unlike attributes, these are fixed at load.
#[derive(Clone, Default)]
pub struct Assets {
    /// Of a shape that lists or imports its triangles.
    pub mesh: Option<Arc<Mesh>>,
    pub cage: Option<Arc<Cage>>,
    /// The particles and springs of a `<graph>`.
    pub spring_mesh: Option<Arc<SpringMesh>>,
    pub texture: Option<Arc<Texture>>,
    pub shader: Option<Arc<Shader>>,
    pub samples: Option<Arc<Samples>>,
}

impl PartialEq for Assets {
    fn eq(&self, other: &Self) -> bool {
        // Copies share what is large, and a reload compares every copy.
        fn same<T: PartialEq>(a: &Option<Arc<T>>, b: &Option<Arc<T>>) -> bool {
            a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr) || a == b
        }
        same(&self.mesh, &other.mesh)
            && same(&self.cage, &other.cage)
            && same(&self.spring_mesh, &other.spring_mesh)
            && same(&self.texture, &other.texture)
            && same(&self.shader, &other.shader)
            && same(&self.samples, &other.samples)
    }
}

impl Part {
    pub fn new(settings: Settings) -> Result<Self> {
        Ok(Self { data: PartData::of(&settings, None)?, settings })
    }

    /// A copy with these attributes changed. `None` returns one to its default.
    pub fn with(
        &self,
        changes: impl IntoIterator<Item = (&'static AttributeSpec, Option<Value>)>,
        limits: &Limits,
    ) -> Result<Self> {
        let mut settings = self.settings.clone();
        let mut keeps_geometry = true;
        for (attribute, value) in changes {
            settings
                .set(attribute, value.as_ref())
                .map_err(|problem| problem.about(format!("`{}`", attribute.name)))?;
            keeps_geometry &=
                is_appearance(attribute.name) || settings.get(attribute.name) == self.settings.get(attribute.name);
        }
        limits.check(Limit::Memory, PartData::bytes_needed(&settings))?;
        Ok(Self { data: PartData::of(&settings, Some(&self.data).filter(|_| keeps_geometry))?, settings })
    }

    /// Whether it answers to `id`, with spaces and `_` alike.
    pub fn is_named(&self, id: &str) -> bool {
        super::id_key(&self.settings.id) == super::id_key(id.strip_prefix('#').unwrap_or(id)) || self.settings.id == id
    }
}

impl Settings {
    pub fn new(spec: &'static ElementSpec) -> Self {
        Self { spec, id: Text::default(), written: SmallVec::new(), assets: None }
    }

    pub fn assets(&self) -> &Assets {
        const NONE: &Assets =
            &Assets { mesh: None, cage: None, spring_mesh: None, texture: None, shader: None, samples: None };
        self.assets.as_deref().unwrap_or(NONE)
    }

    pub fn assets_mut(&mut self) -> &mut Assets {
        Arc::make_mut(self.assets.get_or_insert_default())
    }

    pub fn set(&mut self, attribute: &'static AttributeSpec, value: Option<&Value>) -> Result<()> {
        let value = value.map(|value| attribute.kind.convert(value)).transpose()?;
        if attribute.name == "id" {
            self.id = value.map(|id| id.to_text()).unwrap_or_default();
            return Ok(());
        }
        self.written.retain(|(name, _)| *name != attribute.name);
        self.written.extend(value.map(|value| (attribute.name, value)));
        Ok(())
    }

    pub fn written(&self, name: &str) -> Option<&Value> {
        self.written.iter().find(|(written, _)| *written == name).map(|(_, value)| value)
    }

    /// What is written, or else the default.
    pub fn get(&self, name: &str) -> Option<Value> {
        match self.written(name) {
            Some(value) => Some(value.clone()),
            None if name == "id" => Some(Value::Text(self.id.clone())),
            None if self.spec.name == "transformation" && matches!(name, "x" | "y" | "z") => {
                Some(Value::Number(f64::from(self.word("geometry") == "scale")))
            }
            None => self.spec.attribute(name)?.default_value(),
        }
    }

    pub fn optional_number(&self, name: &str) -> Option<f64> {
        self.get(name)?.as_number().ok()
    }

    pub fn number(&self, name: &str) -> f32 {
        self.optional_number(name).unwrap_or_default() as f32
    }

    pub fn point(&self, names: [&str; 3]) -> glam::Vec3 {
        names.map(|name| self.number(name)).into()
    }

    pub fn vector(&self, name: &str) -> Option<glam::Vec3> {
        self.get(name)?.as_vector().ok().map(|vector| vector.as_vec3())
    }

    /// A vector, made 1 long.
    pub fn direction(&self, name: &str) -> Result<glam::Vec3> {
        let direction = self.vector(name).and_then(glam::Vec3::try_normalize);
        direction.ok_or_else(|| Problem::new(format!("this {name} has no direction")).hint("write one such as `0 1 0`"))
    }

    pub fn color(&self, name: &str) -> Option<Color> {
        self.get(name)?.as_color().ok()
    }

    pub fn word(&self, name: &str) -> Text {
        self.get(name).map(|word| word.to_text()).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Some(Value::Bool(true))
    }
}
