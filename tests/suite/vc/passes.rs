//! Drawing in order, texture variables and VC's shaders. The point (x, y, 0) is at (100 + 10x, 100 - 10y).

use image::{Rgb, RgbImage, Rgba, RgbaImage};
use test_tools::test_needs;

use super::{draw, draw_with};
use crate::pictures::{QUARTERS, Shot, shoot, shoot_with, studio};
use crate::sound::formats::ffmpeg;
use crate::support::Folder;

/// A quad that fills the picture, and lets later ones cover it.
fn screen(content: &str) -> String {
    format!(
        "<node depth_test='false'><quad x1='-10' y1='-10' x2='10' y2='-10' x3='10' y3='10' x4='-10' y4='10'>{content}</quad></node>"
    )
}

/// Writes a fragment shader, and returns a `<shader>` with it and these inputs.
fn shader(folder: &Folder, name: &str, code: &str, inputs: &str) -> String {
    folder.write(name, format!("// A comment may come first.\n#version 150\nout vec4 outColor0, outColor1;\n{code}"));
    format!("<shader><fragmentShader href='{name}'/>{inputs}</shader>")
}

/// A screen whose every pixel is this expression.
fn showing(folder: &Folder, uniforms: &str, color: &str, texture: &str, inputs: &str) -> String {
    screen(
        &(shader(folder, "show.frag", &format!("{uniforms}\nvoid main() {{ outColor0 = {color}; }}"), inputs)
            + texture),
    )
}

/// Declares the variable `sheet`, and draws `content` into it.
fn stored(variable: &str, color: &str, content: &str) -> String {
    format!(
        "<node id='store'><scalar id='sheet' type='texture' {variable}/></node>
         <FBO_storage href='#store'><color color_id='sheet' color_storage='texture' {color}/><depth depth_storage='none'/></FBO_storage>
         {content}<FB_display/>"
    )
}

const SHEET: &str = "type='variable_texture' href='#store' value='sheet'";

#[track_caller]
fn assert_middle(shot: &Shot, expected: [i32; 3]) {
    assert!(shot.is_near(0.0, 0.0, expected, 1), "{:?} is not {expected:?}", shot.at(0.0, 0.0));
}

#[test_needs(egl)]
fn shapes_are_drawn_unlit_in_the_order_that_they_are_written() {
    let folder = studio();
    let (near, far) =
        ("<node position='0 0 3'><box size='3' color='0.2 0.4 0.6'/></node>", "<plane size='9' color='red'/>");
    assert_middle(&draw(&folder, &format!("{near}{far}"), 1), [51, 102, 153]);
    assert_middle(&draw(&folder, &format!("<node depth_test='false'>{near}{far}</node>"), 1), [255, 0, 0]);
    assert_middle(&draw(&folder, &format!("<node depth_test='false'>{far}{near}</node>"), 1), [51, 102, 153]);
    assert_middle(
        &draw(
            &folder,
            &format!(
                "{far}{}",
                screen("<texture href='flag.png' offset_s='0.25' offset_t='0.25'/>").replace(" depth_test='false'", "")
            ),
            1,
        ),
        [0, 255, 0],
    );
    assert_middle(&draw(&folder, "", 1), [0; 3]);
}

#[test_needs(egl, ffmpeg)]
fn tiles_and_offsets_count_from_the_bottom_left_whether_or_not_shapes_are_lit() {
    let folder = studio();
    ffmpeg(&folder, "-i flag.png -c:v png flag.mov");
    for (attribute, hues) in
        [("offset_s='0.5'", "gr-b"), ("offset_t='0.5'", "b-rg"), ("tile_s='0.5'", "rrbb"), ("tile_t='0.5'", "b-b-")]
    {
        for element in ["texture href='flag.png'", "video href='flag.mov'"] {
            let plane = format!("<plane size='20' lit='false'><{element} {attribute}/></plane>");
            assert_eq!(
                [draw(&folder, &plane, 1), shoot(&folder, &plane)].map(|it| it.hues(&QUARTERS)),
                [hues; 2],
                "{plane}"
            );
        }
    }
    let in_texels = screen("<texture href='flag.png' rectangle='true' tile_s='64' tile_t='32'/>");
    assert_eq!(draw(&folder, &in_texels, 1).hues(&QUARTERS), "b-b-");
}

/// `reading` shows the flag, read through `SAMPLER` with these attributes.
fn check_filtering(reading: fn(&Folder, &str, &str) -> String) {
    let folder = studio();
    for (attribute, color, expected) in [
        ("", "texture(SAMPLER, vec2(1.25, 1.25))", [0, 0, 255]),
        ("repeat_s='false'", "texture(SAMPLER, vec2(1.25, 0.75))", [0, 255, 0]),
        ("repeat_t='false'", "texture(SAMPLER, vec2(0.25, 1.25))", [255, 0, 0]),
        ("rectangle='true'", "texture(SAMPLER, vec2(1.25, 1.25))", [0, 255, 0]),
        ("texture_min_filter='nearest_filter'", "texture(SAMPLER, vec2(0.4995, 0.75))", [255, 0, 0]),
        ("mipmapped='false'", "textureLod(SAMPLER, vec2(0.25, 0.75), 20.0)", [255, 0, 0]),
    ] {
        assert_middle(&draw(&folder, &reading(&folder, attribute, color), 1), expected);
    }
}

#[test_needs(egl)]
fn a_shapes_texture_is_filtered_and_wrapped_as_it_says() {
    check_filtering(|folder, attribute, color| {
        let texture = format!("<texture href='flag.png' {attribute}/>");
        showing(folder, "uniform sampler2D fs_decal;", &color.replace("SAMPLER", "fs_decal"), &texture, "")
    });
}

#[test_needs(egl)]
fn a_shaders_texture_is_filtered_and_wrapped_as_it_says() {
    check_filtering(|folder, attribute, color| {
        let inputs =
            format!("<shader_source><shader_source_texture index='3' href='flag.png' {attribute}/></shader_source>");
        showing(folder, "uniform sampler2D fs_lookupTable3;", &color.replace("SAMPLER", "fs_lookupTable3"), "", &inputs)
    });
}

#[test_needs(egl)]
fn a_variable_is_filtered_and_wrapped_as_it_says() {
    check_filtering(|folder, attribute, color| {
        let flag = stored(attribute, "", &screen("<texture href='flag.png' texture_min_filter='nearest_filter'/>"));
        flag + showing(
            folder,
            "uniform sampler2D fs_decal;",
            &color.replace("SAMPLER", "fs_decal"),
            &format!("<texture {SHEET}/>"),
            "",
        )
        .as_str()
    });
}

#[test_needs(egl)]
fn a_shader_writes_several_attachments_of_floats_and_leaves_the_others() {
    let folder = studio();
    let paint =
        shader(&folder, "paint.frag", "void main() { outColor0 = vec4(-3); outColor1 = vec4(0, 0, 0, -40); }", "");
    let clear = "color_cleared='true' color_r='2' color_g='3' color_b='4' color_a='5'";
    let content = stored("nb_attachments='3' texture_format='float_tex_format'", clear, &screen(&paint));
    let third = format!("<shader_source><shader_source_texture index='1' {SHEET} attachment='3'/></shader_source>");
    let uniforms = "uniform samplerRect fs_decal, fs_lookupTable1;";
    let read = |color| showing(&folder, uniforms, color, &format!("<texture {SHEET} attachment='2'/>"), &third);
    assert_middle(
        &draw(&folder, &(content.clone() + read("vec4(texture(fs_decal, vec2(9)).a / -100.0)").as_str()), 1),
        [102; 3],
    );
    assert_middle(
        &draw(&folder, &(content.clone() + read("texelFetch(fs_lookupTable1, ivec2(199)) / 5.0").as_str()), 1),
        [102, 153, 204],
    );
    let alpha_and_size = "vec4(texture(fs_lookupTable1, vec2(0)).a / 25.0, vec2(textureSize(fs_decal)) / 255.0, 1)";
    assert_middle(&draw(&folder, &(content + read(alpha_and_size).as_str()), 1), [51, 200, 200]);
}

#[test_needs(egl)]
fn a_rectangle_counts_in_texels_in_every_function() {
    let folder = studio();
    RgbImage::from_fn(8, 8, |x, y| Rgb([x as u8 * 10, (7 - y as u8) * 10, 0])).save(folder.path("grid.png")).unwrap();
    for call in [
        "textureOffset(fs_decal, vec2(4.5), ivec2(-2, 1))",
        "texelFetchOffset(fs_decal, ivec2(4), ivec2(-2, 1))",
        "textureProj(fs_decal, vec3(5, 11, 2))",
        "textureProjOffset(fs_decal, vec4(9, 9, 7, 2), ivec2(-2, 1))",
        "textureGrad(fs_decal, vec2(2.5, 5.5), vec2(9), vec2(9))",
    ] {
        let texture = "<texture href='grid.png' rectangle='true'/>";
        assert_middle(
            &draw(&folder, &showing(&folder, "uniform samplerRect fs_decal;", call, texture, ""), 1),
            [20, 50, 0],
        );
    }
}

#[test_needs(egl)]
fn outputs_may_have_any_name_and_a_uniform_its_own_value() {
    let folder = studio();
    for (outputs, first, second) in [
        ("out vec4 speed; out vec4 outColor0;", "outColor0", "speed"),
        ("layout(location = 1) out vec4 b; layout(location = 0) out vec4 a;", "a", "b"),
        ("out vec4 outColor0, outColor1;", "gl_FragColor", "outColor1"),
    ] {
        let main = format!("void main() {{ {first} = vec4(gain); {second} = vec4(2.0 * gain); }}");
        folder.write("a.frag", format!("{outputs} uniform float gain = 0.2; {main}"));
        let paint = stored("nb_attachments='2'", "", &screen("<shader><fragmentShader href='a.frag'/></shader>"));
        for (attachment, grey) in [(1, 51), (2, 102)] {
            let show = screen(&format!("<texture {SHEET} attachment='{attachment}'/>"));
            assert_middle(&draw(&folder, &format!("{paint}{show}"), 1), [grey; 3]);
        }
    }
}

#[test_needs(egl)]
fn a_switch_draws_into_the_variable_that_it_names() {
    let folder = studio();
    let paint = stored("", "color_cleared='true' color_g='1'", "");
    let others = "<scalar id='sheetx' type='texture' nb_attachments='3'/></node>";
    let content = paint.replace("</node>", others) + screen(&format!("<texture {SHEET}/>")).as_str();
    assert_middle(&draw(&folder, &content, 1), [0, 255, 0]);
    // The fourth image is one too many.
    let fourth = screen("<texture type='variable_texture' href='#store' value='sheetx' attachment='4'/>");
    let (_, warnings) = draw_with(&folder, &(content + fourth.as_str()), 1);
    assert!(warnings.contains("has no attachment 4"), "{warnings}");
}

#[test_needs(egl)]
fn a_created_switch_takes_the_drawing_until_the_next_display() {
    let switch = "<template id='switch'><FBO_storage href='#store'><color color_id='sheet'/></FBO_storage></template>
        <node id='store'><scalar id='sheet' type='texture'/><on at='0'>create(\"switch\", #{parent: me});</on></node>";
    let content = format!("{switch}<plane size='9' color='red'/><FB_display/><plane size='2' color='lime'/>");
    let shot = draw(&studio(), &content, 2);
    assert_eq!([shot.at(0.0, 0.0), shot.at(3.0, 0.0)], [[0, 255, 0], [0; 3]]);
}

#[test_needs(egl)]
fn a_vertex_shader_alone_moves_a_shape() {
    let folder = studio();
    folder.write("a.vert", "in vec3 position; void main() { gl_Position = vec4(position.xy / 10.0 + 0.5, 0, 1); }");
    let shot = draw(&folder, "<plane size='2' color='lime'><shader><vertexShader href='a.vert'/></shader></plane>", 1);
    assert_eq!([shot.at(5.0, 5.0), shot.at(0.0, 0.0)], [[0, 255, 0], [0; 3]]);
}

#[test_needs(egl)]
fn numbered_files_are_the_layers_of_a_volume() {
    let folder = studio();
    for (number, color) in [(1, [255, 0, 0]), (2, [0, 255, 0]), (4, [0, 0, 255])] {
        let layer = RgbImage::from_fn(2, 2, |_, y| Rgb(if y == 1 { color } else { [0; 3] }));
        layer.save(folder.path(&format!("a_00{number}.png"))).unwrap();
    }
    let inputs = "<shader_source><shader_source_texture index='1' href='a.png' dimension='3'/></shader_source>";
    let color = "texture(fs_decal, vec3(0.25)) * 0.2 + texture(fs_lookupTable1, vec3(0.25, 0.25, 0.75))";
    let content = showing(
        &folder,
        "uniform sampler3D fs_decal, fs_lookupTable1;",
        color,
        "<texture href='a.png' dimension='3'/>",
        inputs,
    );
    assert_middle(&draw(&folder, &content, 1), [51, 255, 0]);
}

#[test_needs(egl)]
fn env_mode_says_how_pixels_are_stored() {
    let folder = studio();
    RgbaImage::from_pixel(2, 2, Rgba([200, 100, 0, 51])).save(folder.path("veil.png")).unwrap();
    for (mode, expected) in [
        ("decal", [200, 100, 0]),
        ("replace", [200, 100, 0]),
        ("modulate", [100, 100, 0]),
        ("blend", [40, 20, 204]),
        ("blend_fragment", [40, 20, 204]),
        ("blend_cumulative", [200, 100, 255]),
    ] {
        let veil = screen(&format!("<color value='0.5 1 1'/><texture href='veil.png' env_mode='{mode}'/>"));
        assert_middle(&draw(&folder, &(screen("<color value='blue'/>") + veil.as_str()), 1), expected);
    }
}

/// Each frame adds 3 to the red of a variable that it also reads.
fn counter(folder: &Folder) -> String {
    let add = "uniform sampler2D fs_decal; void main() { outColor0 = texture(fs_decal, vec2(0.5)) + vec4(3.0 / 255.0, 0, 0, 0); }";
    let texture = format!("<texture {SHEET}/>");
    stored("", "", &screen(&(shader(folder, "add.frag", add, "") + texture.as_str()))) + screen(&texture).as_str()
}

#[test_needs(egl)]
fn every_frame_is_drawn_once_for_a_still_a_film_and_a_screenshot() {
    let folder = studio();
    let shoots =
        "<script><command><trigger type='time_limit' value='0.5'/><action><screenshot/></action></command></script>";
    assert_middle(&draw(&folder, &(counter(&folder) + shoots), 40), [120, 0, 0]);
    let red_of = |name: &str| folder.picture(name).get_pixel(5, 5).0[0];
    folder.run("render scene.xml -o a.png --frames 40 --size 20x20 --output rendered").succeeds();
    folder.run("simulate scene.xml --frames 40 --size 20x20 --output simulated").succeeds();
    assert_eq!([red_of("rendered/screenshot.png"), red_of("simulated/screenshot.png")], [90; 2]);
    folder.run("render scene.xml -o film.gif --frames 60 --fps 4 --size 20x20").succeeds();
    let reds: Vec<_> =
        crate::export::gif_frames(&folder.path("film.gif")).iter().map(|it| it.buffer().get_pixel(5, 5).0[0]).collect();
    assert_eq!(reds, [3, 48, 93, 138]);
}

#[test_needs(egl)]
fn a_vertex_shader_gets_each_vertex_as_it_is_written() {
    let folder = studio();
    folder.write(
        "a.vert",
        "#version 150\nuniform mat4 vp_projMatrix, vp_viewMatrix; uniform float time;
        in vec3 position; layout(location = 5) in vec4 color; out vec4 shade;
        void main() { shade = vec4(position.z / 10.0, color.g, time / 255.0, 1);
                      gl_Position = vp_projMatrix * vp_viewMatrix * vec4(position, 1.0); }",
    );
    folder.write("a.frag", "#version 150\nin vec4 shade; out vec4 pixel; void main() { pixel = shade; }");
    let shader = "<shader><vertexShader href='a.vert'/><fragmentShader href='a.frag'/></shader>";
    let shot =
        draw(&folder, &format!("<node position='5 0 -4'><box size='4 4 8' color='0 0.2 0'>{shader}</box></node>"), 7);
    assert!(shot.is_near(5.0, 0.0, [102, 51, 7], 1) && shot.brightness(-5.0, 0.0) == 0, "{:?}", shot.at(5.0, 0.0));
}

#[test_needs(egl)]
fn uniforms_belong_to_their_shape_and_a_later_script_reaches_it_a_frame_late() {
    let folder = studio();
    let code = "uniform float glsl_fs_Red; uniform vec2 glsl_fs_2fv_a; uniform mat3 glsl_fs_3x3fv_m;
        void main() { outColor0 = vec4(glsl_fs_Red, glsl_fs_2fv_a.y, glsl_fs_3x3fv_m[1][0], 1); }";
    let half = |x: i32, green: f32| {
        let inputs = format!(
            "<shader_source glsl_fs_Red='0' glsl_fs_2fv_a='(0, {green})' glsl_fs_3x3fv_m='(0,0,0, 0.2,0,0, 0,0,0)'/>"
        );
        format!(
            "<quad x1='{x}' y1='-9' x2='{0}' y2='-9' x3='{0}' y3='9' x4='{x}' y4='9'>{1}</quad>",
            x + 4,
            shader(&folder, "a.frag", code, &inputs)
        )
    };
    let script = "<renderingScript><command><action><set_material_attribute_value operator='+='>
        <shader_source glsl_fs_Red='0.2' glsl_fs_other='1'/></set_material_attribute_value>
        <target type='multiple_nodes' value='*_one'/></action></command></renderingScript>";
    let content = format!(
        "<node id='early_one'>{}{}</node><node>{script}</node><node id='late_one'>{}</node>",
        half(-8, 0.4),
        half(-2, 0.8),
        half(4, 0.0)
    );
    let other = "<node displayed='false'><quad><shader><shader_source glsl_fs_other='0'/></shader></quad></node>";
    let shot = draw(&folder, &(content + other), 3);
    assert_eq!([-6.0, 0.0, 6.0].map(|x| shot.at(x, 0.0)), [[102, 102, 51], [102, 204, 51], [153, 0, 51]]);
}

#[test_needs(egl)]
fn views_and_effects_work_beside_passes() {
    let folder = studio();
    let view = "<view id='inner' background='lime'><light/></view><effects><grade saturation='0'/></effects>";
    let content =
        stored("", "", &screen("<texture href='#inner'/>")) + screen(&format!("<texture {SHEET}/>")).as_str() + view;
    let [red, green, blue] = draw(&folder, &content, 2).at(0.0, 0.0);
    assert!(red == green && green == blue && red > 150, "{red} {green} {blue}");
}

#[test_needs(egl)]
fn what_cannot_be_drawn_is_reported_once_and_costs_only_itself() {
    let folder = studio();
    let cg = screen("<shader><fragmentShader href='old.cg'/><shader_source cg_entry='main'/></shader>");
    let flag = "<texture href='flag.png'/>";
    // Each of these has a file of its own, since all are written before any is drawn.
    let reading = |name: &str, head: &str, color: &str, inputs: &str| {
        let code = format!("{head}\nvoid main() {{ outColor0 = {color}; }}");
        stored("", "", &screen(&shader(&folder, &format!("{name}.frag"), &code, inputs)))
    };
    let sampling = |kind: &str, name: &str, place: &str, inputs: &str| {
        reading(name, &format!("uniform {kind} {name};"), &format!("texture({name}, {place}(0))"), inputs)
    };
    let first = "<shader_source_texture index='1' href='flag.png'/>";
    let sets = "<renderingScript><command><action><set_material_attribute_value><shader_source glsl_fs_gian='1'/>
        </set_material_attribute_value></action></command></renderingScript>";
    folder.write("slip.vert", "in vec2 texCoord; void main() { gl_Position = texCoord.xyxy; }");
    for (content, warning) in [
        (sampling("sampler2D", "picture", "vec2", ""), "call the shape's texture `fs_decal`"),
        (sampling("sampler2D", "fs_lookupTable3", "vec2", first), "<shader_source_texture index=\"3\">"),
        (sampling("sampler3D", "fs_lookupTable1", "vec3", first), "give its texture `dimension=\"3\"`"),
        (reading("twice", "", "vec4(1)", &first.repeat(2)), "another texture has the index 1"),
        (reading("set", "", "vec4(1)", "<shader_source glsl_fs_gain='0'/>") + sets, "did you mean `glsl_fs_gain`"),
        (reading("name", "", "vec4(1)", "<shader_source gain='0'/>"), "start a uniform's name with `glsl_vp`"),
        (stored("", "", &screen("<shader><vertexShader href='slip.vert'/></shader>")), "did you mean `texcoord`"),
        (stored("", "", &screen(&format!("<texture {SHEET} attachment='0'/>"))), "there is no attachment 0"),
        (stored("", "", "").replace("<FB_display/>", ""), "put an `<FB_display/>`"),
        (cg.repeat(2), "Cg is not supported"),
        (screen(&(shader(&folder, "bad.frag", "\nvoid main() { outColor0 = nothing; }", "") + flag)), "bad.frag:5:"),
        (
            stored("", "", "")
                .replace("color_id='sheet'", "color_id='shet'")
                .replace("<FB_display/>", &(screen("") + "<FB_display/>")),
            "did you mean `sheet`",
        ),
        (stored("", "", "").replace("'none'", "'texture'"), "`<depth>` is not supported"),
        (stored("", "", "<light/>"), "`<light>` is not drawn"),
        (stored("", "", &screen(&format!("<texture {SHEET} attachment='2'/>"))), "has no attachment 2"),
        (
            stored("", "", &screen("<shader><shader_source glsl_fs_3fv_a='(1, 2)'/></shader>")),
            "`glsl_fs_3fv_a`: the table holds 3",
        ),
        (reading("gain", "uniform float gain;", "vec4(gain)", ""), "start its name with `glsl_fs`"),
        (reading("place", "in vec2 place, unused;", "place.xyxy", ""), "nothing gives `place` a value"),
    ] {
        let (shot, warnings) = draw_with(&folder, &(screen(flag) + content.as_str()), 2);
        assert!(warnings.matches("warning").count() == 1 && warnings.contains(warning), "{warnings}");
        assert_eq!(shot.hues(&QUARTERS), "rgb-", "{warning}");
    }
    let (_, warnings) = shoot_with(&folder, &counter(&folder), "");
    assert!(
        warnings.contains("`<FBO_storage>` is skipped outside VC's dialect")
            && warnings.contains("`depth_test` has no effect"),
        "{warnings}"
    );
}

#[test]
fn an_interpolator_in_a_texture_variable_is_warned_of_there() {
    let scene = "<scene dialect='vc'><scalar id='sheet' type='texture'><interpolator/></scalar></scene>";
    let stderr = Folder::with(&[("scene.xml", scene)]).run("check scene.xml").stderr;
    assert!(stderr.contains("cannot move a texture") && !stderr.contains("FB_display"), "{stderr}");
}
