//! Finds what does not go with VC's passes: variables and uniforms that are not there, and parts that need light.

use rustc_hash::FxHashSet;

use super::pictures::bare;
use crate::diagnostic::{Problem, Span, quoted};
use crate::scene::names::MOST_SUGGESTIONS;
use crate::scene::parts::passes::VariableName;
use crate::scene::{Drawing, PartKind, Prototype, Scene, id_key};
use crate::value::Text;

/// `uses` name a variable and one of its images, counted from 0.
pub fn missing_texture_variables(scene: &Scene, uses: &[(VariableName, usize, Span)]) -> Vec<(Problem, Span)> {
    if uses.is_empty() {
        return Vec::new();
    }
    let nodes = scene.all_nodes().into_iter();
    let known: Vec<_> =
        nodes.flat_map(|node| node.logic.iter().flat_map(|it| &it.textures).map(|it| (id_key(&node.id), it))).collect();
    let check = |(VariableName { node, name }, image, span): &(VariableName, usize, Span)| {
        let id = bare(node);
        let problem = match known.iter().find(|(owner, variable)| *owner == id && variable.name == *name) {
            Some((_, variable)) if *image < variable.attachments as usize => return None,
            Some(_) => Problem::missing(format!("{} has no attachment {}", quoted(name), image + 1))
                .hint("raise its `nb_attachments`"),
            None => Problem::missing(format!("{} has no texture variable {}", quoted(&id), quoted(name)))
                .hint(format!("declare it there with `<scalar id={name:?} type=\"texture\"/>`"))
                .suggest(name, known.iter().filter(|(owner, _)| *owner == id).map(|(_, variable)| &variable.name)),
        };
        Some((problem, span.clone()))
    };
    uses.iter().filter_map(check).collect()
}

/// A command skips a uniform that its target lacks, but one that no shape has is a slip.
pub fn missing_uniforms(declared: &FxHashSet<Text>, uses: &[(Text, Span)]) -> Vec<(Problem, Span)> {
    let mut known: Vec<_> = declared.iter().collect();
    known.sort();
    let report = |(name, span): &(Text, Span)| {
        let problem = Problem::missing(format!("no shape has the uniform {}", quoted(name)));
        (problem.hint("give it a first value in the shape's `<shader_source>`").suggest(name, &known), span.clone())
    };
    uses.iter().filter(|(name, _)| !declared.contains(name)).take(MOST_SUGGESTIONS).map(report).collect()
}

/// Finds an `<FBO_storage>` that takes all later drawing, in a scene that never draws into the window again.
pub fn missing_display(scene: &Scene) -> Option<(Problem, Span)> {
    let nodes = (scene.conventions.drawing == Drawing::InOrder).then(|| scene.root.subtree())?;
    let storing = nodes.iter().find(|node| node.has_part(PartKind::Storage))?;
    let problem = Problem::new("nothing after this `<FBO_storage>` is drawn in the window")
        .hint("put an `<FB_display/>` before the shapes that are to be seen");
    nodes.iter().all(|node| !node.has_part(PartKind::Display)).then(|| (problem, storing.span.clone()))
}

/// The elements outside any view that only a lit picture shows, each with its node's place.
pub fn parts_that_need_light(node: &Prototype) -> Vec<(&'static str, Span)> {
    use PartKind::{Fluid, Fog, Ground, Light, Particles, Sky, View};
    if node.has_part(View) {
        return Vec::new();
    }
    let own = node.parts.iter().filter(|it| matches!(it.data.kind(), Light | Sky | Fog | Ground | Particles | Fluid));
    let own = own.map(|part| (part.settings.spec.name, node.span.clone()));
    own.chain(node.children.iter().flat_map(|child| parts_that_need_light(child))).collect()
}
