//! Finds the views, textures and viewpoints that are named but are not in the scene.

use crate::diagnostic::{Problem, Span, quoted};
use crate::scene::{PartData, PartKind, Prototype, Scene, ViewpointChoice, id_key};
use crate::value::Text;

/// `links` are the ids that textures and image inputs show.
pub fn missing_pictures<'a>(
    scene: &Scene,
    links: impl ExactSizeIterator<Item = &'a (Text, Span)>,
) -> Vec<(Problem, Span)> {
    if links.len() == 0 && !scene.has_views {
        return Vec::new();
    }
    let nodes = scene.all_nodes();
    let (pictures, viewpoints) =
        (ids(&nodes, PartKind::View, PartKind::Texture), ids(&nodes, PartKind::Viewpoint, PartKind::Viewpoint));
    let missing = |what, id: &Text, known: &[&Text], span: &Span| Some((missing_id(what, id, known)?, span.clone()));
    let mut found: Vec<_> = links.filter_map(|(id, span)| missing("view or texture", id, &pictures, span)).collect();
    for node in &nodes {
        if let Some(PartData::View(view)) = node.parts.first().map(|part| &part.data) {
            found.extend(view.viewpoint.as_ref().and_then(|id| missing("viewpoint", id, &viewpoints, &node.span)));
        }
    }
    found.sort_by_key(|(_, span)| (span.file.path.clone(), span.range().start));
    found
}

/// Checks the viewpoint that a `<viewpoints>` makes current.
pub fn missing_first_viewpoint(scene: &Scene) -> Option<Problem> {
    let (first, nodes) = (scene.conventions.camera.first.as_ref()?, scene.root.subtree());
    let count = nodes.iter().flat_map(|node| &node.parts).filter(|it| it.data.kind() == PartKind::Viewpoint).count();
    let known = ids(&nodes, PartKind::Viewpoint, PartKind::Viewpoint);
    match first {
        ViewpointChoice::Numbered(number) if *number > count => Some(
            Problem::missing(format!("there is no viewpoint {number}"))
                .hint(format!("they count from 1, and the scene has {count}")),
        ),
        ViewpointChoice::Named(id) => missing_id("viewpoint", id, &known),
        _ => None,
    }
}

/// The problem with a reference that ends in none of the `known` ids.
pub(super) fn missing_id(noun: &str, id: &Text, known: &[&Text]) -> Option<Problem> {
    let problem = || Problem::missing(format!("there is no {noun} {}", quoted(id))).hint("check its `id`");
    known.iter().all(|known| id_key(known) != bare(id)).then(|| problem().suggest(id, known))
}

/// The id that a reference ends in.
pub fn bare(reference: &str) -> Text {
    id_key(reference.trim().trim_start_matches('#').rsplit('/').next().unwrap_or(reference))
}

/// The ids of the nodes that hold a part of the kind `held`, and then the ids of the parts of the kind `named`.
pub(super) fn ids<'a>(nodes: &[&'a Prototype], held: PartKind, named: PartKind) -> Vec<&'a Text> {
    let holders = nodes.iter().filter(|node| node.has_part(held)).map(|node| &node.id);
    let parts = nodes.iter().flat_map(|node| &node.parts).filter(|part| part.data.kind() == named);
    holders.chain(parts.map(|part| &part.settings.id)).collect()
}
