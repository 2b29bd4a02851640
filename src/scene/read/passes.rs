//! Reads VC's texture variables, what draws into them, and the inputs of its shaders.

use std::path::Path;

use super::Reader;
use super::attributes::{When, needs};
use super::builder::NodeBuilder;
use super::variables::set_variable;
use crate::diagnostic::{Problem, quoted};
use crate::expand::{Expanded, Site};
use crate::mesh::Wrap;
use crate::scene::parts::Settings;
use crate::scene::parts::passes::{MAX_ATTACHMENTS, Sampling, ShaderInputs, TextureVariable, VariableName};
use crate::scene::variable::{Holds, ItemKind};
use crate::scene::vocabulary::{
    Kind, Tag, channels, fbo_storage, glsl, scalar, setter, shader_source_texture, storage, variable,
};
use crate::scene::{Action, Fields, Formula, VariableSpec, Verb};
use crate::source::Attribute;
use crate::value::{Text, Value};

fn is_uniform(attribute: &Attribute) -> bool {
    attribute.name.starts_with("glsl_vp") || attribute.name.starts_with("glsl_fs")
}

/// The name of a uniform says how many numbers it has.
fn uniform_shape(name: &str) -> Holds {
    let sizes = [("_2fv", 2), ("_3fv", 3), ("_4fv", 4), ("_3x3fv", 9), ("_4x4fv", 16)];
    let size = sizes.into_iter().find(|(mark, _)| name["glsl_fs".len()..].starts_with(mark));
    size.map_or(Holds::One, |(_, size)| Holds::Several(Some(size)))
}

fn children_named<'e, 'a>(parent: &'e Expanded<'a>, tag: Tag) -> impl Iterator<Item = &'e Expanded<'a>> {
    parent.children.iter().filter(move |child| child.site.element.is(tag.spec().name))
}

impl<'a> Reader<'a, '_> {
    pub(super) fn texture_variable(&mut self, element: &Expanded<'a>, builder: &mut NodeBuilder) -> Option<()> {
        let (spec, site) = (Tag::Scalar.spec(), &element.site);
        let fields = self.fields(spec, site, When::Load)?;
        for (_, interpolator) in self.children(spec, &element.children) {
            let problem = Problem::new("an interpolator cannot move a texture").hint("remove it");
            self.context.warn(&interpolator.site, problem, interpolator.site.span());
        }
        self.warn_of_no_effect(site, &[variable::PERSIST.spec, variable::MIN.spec, variable::MAX.spec], "a texture");
        let name =
            self.or_refuse(site, site.span(), fields.get(variable::ID).ok_or_else(|| needs(spec, variable::ID)))?;
        let attachments = fields.get(scalar::NB_ATTACHMENTS).clamp(1, MAX_ATTACHMENTS);
        if attachments != fields.get(scalar::NB_ATTACHMENTS) {
            let problem = Problem::new(format!("a texture has 1 to {MAX_ATTACHMENTS} attachments"));
            self.context.warn(site, problem.hint("use several textures"), fields.span_of(scalar::NB_ATTACHMENTS));
        }
        if builder.logic().textures.iter().any(|known| known.name == name) {
            self.warn_of_duplicate(site, &fields);
            return None;
        }
        let (format, sampling) = (fields.get(scalar::TEXTURE_FORMAT), Sampling::of(&fields, Wrap::Repeat));
        builder.logic().textures.push(TextureVariable { name, attachments, format, sampling });
        self.findings.has_texture_variables = true;
        Some(())
    }

    /// Gives an `<FBO_storage>` the attributes of its `<color>`.
    pub(super) fn storage(&mut self, element: &Expanded<'a>, settings: &mut Settings) -> Option<()> {
        let (site, colors) = (&element.site, self.children(settings.spec, &element.children));
        colors.iter().skip(1).for_each(|(_, second)| self.warn_of_second(&second.site));
        let problem =
            || Problem::missing("this `<FBO_storage>` names no texture").hint("put `<color color_id=\"…\"/>` in it");
        let (spec, color) = self.or_refuse(site, site.span(), colors.first().ok_or_else(problem))?;
        let (fields, _) = self.leniently(|reader| reader.partial_fields(spec, &color.site, When::Load));
        self.warn_of_no_effect(&color.site, channels::ALL, "the colour of an `<FBO_storage>`");
        fields
            .written
            .iter()
            .filter(|it| !it.0.is_id())
            .for_each(|(it, value)| _ = settings.set(it, value.expr.constant()));
        let (node, name) = (settings.get(fbo_storage::HREF), fields.get(storage::COLOR_ID).unwrap_or_default());
        self.findings.variable_uses.push((VariableName { node, name }, 0, fields.span_of(storage::COLOR_ID)));
        Some(())
    }

    /// Reports and drops what a `<color>` has only inside an `<FBO_storage>`.
    pub(super) fn drop_storage_attributes(&mut self, site: &Site<'a>, fields: &mut Fields) {
        if fields.spec.tag == Tag::Color {
            self.warn_of_no_effect(site, storage::ALL, "a colour outside an `<FBO_storage>`");
            fields.written.retain(|(attribute, _)| !storage::ALL.contains(attribute));
        }
    }

    /// Reads what a shape gives its VC shader. Each uniform becomes a variable of the node.
    pub(super) fn shader_inputs(&mut self, shape: &Expanded<'a>, builder: &mut NodeBuilder) -> Option<ShaderInputs> {
        let shader = children_named(shape, Tag::Shader).next().filter(|_| self.dialect.is_some())?;
        let mut inputs = ShaderInputs::default();
        for stage in children_named(shader, Tag::Vertexshader).chain(children_named(shader, Tag::Fragmentshader)) {
            let href = stage.site.element.attribute(glsl::HREF.spec.name);
            if href.is_some_and(|it| {
                Path::new(it.value.text.trim()).extension().is_some_and(|it| it.eq_ignore_ascii_case("cg"))
            }) {
                let problem = Problem::new("Cg is not supported, so this shape is not drawn").hint("write it in GLSL");
                self.context.warn(&stage.site, problem, stage.site.span());
                return Some(ShaderInputs { is_cg: true, ..inputs });
            }
        }
        let mut textures: Vec<_> = children_named(shader, Tag::ShaderSourceTexture).collect();
        for source in children_named(shader, Tag::ShaderSource) {
            for (name, value) in self.uniforms(source, When::Start) {
                let variable = self.declare_uniform(&source.site, &name, value, builder);
                self.findings.declared_uniforms.insert(name.clone());
                inputs.uniforms.push((name, variable));
            }
            textures.extend(self.children(Tag::ShaderSource.spec(), &source.children).into_iter().map(|it| it.1));
        }
        for element in textures {
            let spec = Tag::ShaderSourceTexture.spec();
            let read = |reader: &mut Self| {
                Some((reader.fields(spec, &element.site, When::Load)?, reader.lookup_texture(spec, element)?))
            };
            let Some((fields, texture)) = self.leniently(read) else { continue };
            let index = fields.get(shader_source_texture::INDEX);
            if inputs.indices.contains(&index) {
                let problem = Problem::new(format!("another texture has the index {index}, so this one is skipped"));
                self.context.warn(&element.site, problem.hint("give each its own"), element.site.span());
                continue;
            }
            inputs.indices.push(index);
            inputs.textures.push(texture);
        }
        (inputs != ShaderInputs::default()).then_some(inputs)
    }

    /// The uniforms that a `<shader_source>` lists. A value that cannot be read costs only itself.
    fn uniforms(&mut self, source: &Expanded<'a>, when: When) -> Vec<(Text, Formula)> {
        self.leniently(|reader| {
            reader.fields_except(is_uniform, Tag::ShaderSource.spec(), &source.site, when);
            let read = |attribute: &Attribute| {
                let kind = if uniform_shape(&attribute.name) == Holds::One { Kind::Number } else { Kind::Numbers };
                let value = reader.formula(&source.site, &variable::VALUE.spec.read_as(kind), attribute, when)?;
                Some((Text::clone(&attribute.name), value))
            };
            source.site.element.attributes.iter().filter(|it| is_uniform(it)).filter_map(read).collect()
        })
    }

    /// Returns the variable's name. That is the uniform's, unless another shape of the node has taken it.
    fn declare_uniform(&mut self, site: &Site<'a>, uniform: &Text, value: Formula, builder: &mut NodeBuilder) -> Text {
        let is_taken = builder.logic().variables.index_of(uniform).is_some();
        let name: Text =
            if is_taken { format!("{}.{uniform}", builder.next_part_id()).into() } else { uniform.clone() };
        let blank = VariableSpec::single(name.clone(), ItemKind::Float, Value::Int(0));
        let (mut variable, limits) =
            (VariableSpec { shape: uniform_shape(uniform), ..blank }, self.context.scope.limits);
        variable.initial = variable.convert(&variable.initial, &limits).expect("0 fills any table");
        match value.expr.constant().map(|constant| variable.convert(constant, &limits)) {
            Some(Ok(initial)) => variable.initial = initial,
            Some(Err(problem)) => {
                let problem = problem.about(quoted(uniform)).hint("write as many numbers as its name says");
                self.context.warn(site, problem, value.span)
            }
            None => builder.logic().setup.push(set_variable(name.clone(), value, site.span())),
        }
        builder.logic().variables.declare(variable);
        name
    }

    /// The actions for the `<shader_source>` in a `<set_material_attribute_value>`.
    pub(super) fn uniform_setters(&mut self, action: &Expanded<'a>, fields: &Fields) -> Vec<Action> {
        let holds_them = self.dialect.is_some() && fields.spec.can_hold(Tag::ShaderSource.spec());
        let (verb, mut setters) = (Verb::SetUniform(fields.get(setter::OPERATOR).arithmetic()), Vec::new());
        for source in children_named(action, Tag::ShaderSource).filter(|_| holds_them) {
            for child in &source.children {
                let problem =
                    Problem::new("an action cannot set the textures of a shader").hint("they are fixed at load");
                self.context.warn(&child.site, problem, child.site.span());
            }
            for (name, value) in self.uniforms(source, When::Run) {
                let span = value.span.clone();
                self.findings.uniform_uses.push((name.clone(), span.clone()));
                setters.push(Action::new(
                    verb.clone(),
                    [Formula::constant(Value::Text(name), &span), value].into(),
                    span,
                ));
            }
        }
        setters
    }
}
