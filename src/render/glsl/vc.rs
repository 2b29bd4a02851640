//! Rewrites VC's shaders for what OpenGL 3.3 and WebGL 2 share. WebGL cannot bind outputs by name, and has no
//! rectangle textures. The code keeps its line numbers.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::scan::{without_comments, words};
use super::{Dialect, modernized};
use crate::scene::parts::passes::MAX_ATTACHMENTS;
use crate::scene::{Code, Shader};

pub const ATTRIBUTES: [&str; 4] = ["position", "normal", "texcoord", "color"];
/// The uniforms that every shader may have.
pub const GIVEN_UNIFORMS: [&str; 3] = ["vp_projMatrix", "vp_viewMatrix", "time"];
const RECTANGLES: [&str; 2] = ["samplerRect", "sampler2DRect"];
const PLAIN_VERTEX: &str = "uniform mat4 vp_projMatrix, vp_viewMatrix;
    in vec3 position;
    void main() { gl_Position = vp_projMatrix * (vp_viewMatrix * vec4(position, 1.0)); }";

/// The output for an attachment, which counts from 0.
pub fn output_name(attachment: usize) -> String {
    format!("cg_output{attachment}")
}

/// The vertex and the fragment shader. A stage that is left out draws the shape's texture as it is.
pub fn sources(shader: &Shader, dialect: Dialect) -> [String; 2] {
    let [vertex, fragment] = shader.stages().map(|code| code.map(Code::text));
    let fragment = fragment.unwrap_or(include_str!("../shaders/in_order/plain.frag"));
    [vertex_stage(vertex.unwrap_or(PLAIN_VERTEX), dialect), fragment_stage(fragment, dialect)]
}

/// Our `main` fills the shader's attributes, which have become plain variables, and then calls its own.
fn vertex_stage(text: &str, dialect: Dialect) -> String {
    let (text, taken) = as_globals(&with_flat_textures(text), &["in", "attribute"], |name| ATTRIBUTES.contains(&name));
    let fills: String =
        taken.iter().map(|Global { kind, name, .. }| format!("{name} = {kind}(cg_given_{name}); ")).collect();
    let own = wrapped(&text, dialect, "#define attribute in\n#define varying out\n");
    format!("{own}#define cg_fill_attributes {fills}\n{}", include_str!("../shaders/in_order/main.vert"))
}

/// Our `main` calls the shader's own, and then writes its outputs, which have become plain variables.
fn fragment_stage(text: &str, dialect: Dialect) -> String {
    let (text, mut taken) = as_globals(&with_flat_textures(text), &["out"], |_| true);
    if text.contains("gl_FragColor") {
        taken.push(Global { kind: "vec4".into(), name: "cg_pixel".into(), location: Some(0) });
    }
    let asked_by = |it: &Global| it.location.or_else(|| it.name.strip_prefix("outColor")?.parse().ok());
    // As a linker does, this gives any other output the first attachment that is free.
    let mut free = (0..).filter(|attachment| taken.iter().all(|it| asked_by(it) != Some(*attachment)));
    let attachments = taken.iter().map(|it| (asked_by(it).or_else(|| free.next()).unwrap_or(0), it));
    let written: BTreeMap<_, _> = attachments.filter(|(it, _)| *it < MAX_ATTACHMENTS as usize).collect();
    let (mut outputs, mut writes) = (String::new(), String::new());
    for (attachment, Global { kind, name, .. }) in written {
        let rest = if kind == "vec3" { ", 1.0" } else { "" };
        let _ = writeln!(outputs, "layout(location = {attachment}) out vec4 {};", output_name(attachment));
        let _ = write!(writes, "{} = vec4({name}{rest}); ", output_name(attachment));
    }
    let own = wrapped(&text.replace("gl_FragColor", "cg_pixel"), dialect, "#define varying in\n");
    format!("{own}{outputs}void main() {{ their_main(); {writes}}}\n")
}

fn wrapped(text: &str, dialect: Dialect, defines: &str) -> String {
    let defines = format!("{defines}#define texture3D texture\n#define main their_main\n");
    modernized(text, dialect, &defines, include_str!("../shaders/in_order/shared.glsl")) + "#undef main\n"
}

/// An input or an output that has become a plain variable.
struct Global {
    kind: String,
    name: String,
    /// That of its `layout`.
    location: Option<usize>,
}

/// Takes the qualifier off each declaration that has a wanted name.
fn as_globals(text: &str, qualifiers: &[&str], is_wanted: impl Fn(&str) -> bool) -> (String, Vec<Global>) {
    let (mut rewritten, mut taken) = (String::new(), Vec::new());
    for statement in text.split_inclusive([';', '{', '}']) {
        let after_directives =
            statement.rfind('#').map_or(0, |at| statement[at..].find('\n').map_or(at, |end| at + end));
        let (directives, code) = statement.split_at(after_directives);
        let (layout, bare) =
            code.split_once(')').filter(|_| code.trim_start().starts_with("layout")).unwrap_or(("", code));
        let location = words(layout).find_map(|word| word.parse().ok());
        let all: Vec<_> = words(bare).filter(|word| !["", "lowp", "mediump", "highp"].contains(word)).collect();
        match &all[..] {
            [qualifier, kind, names @ ..]
                if qualifiers.contains(qualifier)
                    && !bare.contains(['(', '[', '{'])
                    && names.iter().any(|it| is_wanted(it)) =>
            {
                let _ =
                    write!(rewritten, "{directives}{} {kind} {};", code.replace(|c| c != '\n', ""), names.join(", "));
                let global = |name: &&str| Global { kind: kind.to_string(), name: name.to_string(), location };
                taken.extend(names.iter().filter(|name| is_wanted(name)).map(global));
            }
            _ => rewritten += statement,
        }
    }
    (rewritten, taken)
}

pub fn can_be_set(uniform: &str) -> bool {
    uniform.starts_with("glsl_") || GIVEN_UNIFORMS.contains(&uniform)
}

/// Turns each rectangle into an ordinary texture, and each call that reads one into a call that counts in texels. A
/// uniform that has its own value and that nothing can set becomes a plain variable.
fn with_flat_textures(text: &str) -> String {
    let text = without_comments(text);
    let lines = text
        .lines()
        .map(|line| if line.contains("ARB_texture_rectangle") && line.contains("#extension") { "" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    let tokens = tokens(&text);
    let at = |index: usize| tokens.get(index).map_or("", |token| token.trim_start());
    let mut rectangles = Vec::new();
    for mut index in (0..tokens.len()).filter(|index| RECTANGLES.contains(&at(*index))) {
        rectangles.push(at(index + 1));
        // In a list of parameters, a type follows the comma.
        while at(index + 2) == "," && matches!(at(index + 4), "," | ";") {
            index += 2;
            rectangles.push(at(index + 1));
        }
    }
    let rewrite = |(index, token): (usize, &&str)| {
        let replacement = match at(index) {
            word if RECTANGLES.contains(&word) => "sampler2D",
            "uniform" if at(index + 3) == "=" && !can_be_set(at(index + 2)) => "",
            _ if at(index + 1) != "(" || !rectangles.contains(&at(index + 2)) => at(index),
            "texture" | "texture2DRect" => "cg_texture",
            "textureOffset" | "textureGradOffset" | "textureGrad" => "cg_texture",
            "textureProj" | "textureProjOffset" | "texture2DRectProj" => "cg_texture_proj",
            "textureSize" => "cg_texture_size",
            "texelFetch" | "texelFetchOffset" => "cg_texel_fetch",
            word => word,
        };
        token.replace(at(index), replacement)
    };
    tokens.iter().enumerate().map(rewrite).collect()
}

/// Words and single marks, each with the white space before it.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        let length = words(text.trim_start()).next().map_or(0, str::len).max(first.len_utf8());
        found.push(&text[..text.len() - text.trim_start().len() + length]);
        text = &text[found[found.len() - 1].len()..];
    }
    found
}
