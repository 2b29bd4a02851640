//! Facts about the pixels that `render` draws. The point (x, y, 0) is at (100 + 10x, 100 - 10y).

use image::{Rgb, RgbImage, RgbaImage};
use test_tools::test_needs;

use crate::support::{CAMERA, Folder};

pub struct Shot(pub RgbImage);

impl Shot {
    pub fn at(&self, x: f32, y: f32) -> [i32; 3] {
        self.0.get_pixel((100.0 + 10.0 * x) as u32, (100.0 - 10.0 * y) as u32).0.map(i32::from)
    }

    pub fn brightness(&self, x: f32, y: f32) -> i32 {
        self.at(x, y).iter().sum::<i32>() / 3
    }

    pub fn is_near(&self, x: f32, y: f32, color: [i32; 3], tolerance: i32) -> bool {
        self.at(x, y).iter().zip(color).all(|(value, wanted)| (value - wanted).abs() <= tolerance)
    }

    /// The initial of red, green or blue if that is far the strongest, and else `-`.
    fn hue(&self, x: f32, y: f32) -> char {
        let pixel = self.at(x, y);
        let leads = |channel: &usize| (0..3).all(|other| other == *channel || pixel[*channel] > pixel[other] + 60);
        (0..3).find(leads).map_or('-', |channel| ['r', 'g', 'b'][channel])
    }

    pub fn hues(&self, points: &[(f32, f32)]) -> String {
        points.iter().map(|(x, y)| self.hue(*x, *y)).collect()
    }
}

/// The middles of the picture's quarters, in reading order.
pub const QUARTERS: [(f32, f32); 4] = [(-5.0, 5.0), (5.0, 5.0), (-5.0, -5.0), (5.0, -5.0)];

/// An unlit square in a node with these attributes.
pub fn card(attributes: &str, size: f32) -> String {
    format!("<node {attributes}><plane size='{size}' lit='false'/></node>")
}

/// A folder with the texture `flag.png`, whose quarters are red and green above blue and white.
pub fn studio() -> Folder {
    let folder = Folder::with(&[]);
    let quarters = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3]];
    RgbImage::from_fn(64, 64, |x, y| Rgb(quarters[(x / 32 + y / 32 * 2) as usize]))
        .save(folder.path("flag.png"))
        .unwrap();
    folder
}

/// Renders a scene, and returns the picture and the warnings.
pub fn shoot_with(folder: &Folder, content: &str, arguments: &str) -> (Shot, String) {
    folder.write("scene.xml", format!("<scene background='black'>{CAMERA}\n{content}</scene>"));
    let output = folder.run(&format!("render scene.xml -o shot.png --size 200x200 {arguments}"));
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    (Shot(folder.picture("shot.png")), output.stderr)
}

#[track_caller]
pub fn shoot(folder: &Folder, content: &str) -> Shot {
    let (shot, warnings) = shoot_with(folder, content, "");
    assert_eq!(warnings, "");
    shot
}

#[track_caller]
pub fn shoot_at(folder: &Folder, content: &str, frame: u32) -> Shot {
    let (shot, warnings) = shoot_with(folder, content, &format!("--frames {frame}"));
    assert_eq!(warnings, "");
    shot
}

fn last_of_film(folder: &Folder) -> Shot {
    let last = crate::export::gif_frames(&folder.path("film.gif")).pop().unwrap();
    Shot(image::DynamicImage::from(last.into_buffer()).into_rgb8())
}

#[test_needs(egl)]
fn a_texture_is_upright_on_every_shape() {
    let folder = studio();
    let square = "<vertexCoordinate point='-1 1 0  -1 -1 0  1 1 0  1 -1 0'/>";
    let shapes = [
        ("", "plane size='2'", ""),
        ("scale='1 1 0.01'", "box size='2'", ""),
        ("scale='1 1 0.01'", "sphere", ""),
        ("scale='1 1 0.01'", "capsule radius='1' height='2.2'", ""),
        ("", "quad x1='-1' y1='-1' x2='1' y2='-1' x3='1' y3='1' x4='-1' y4='1'", ""),
        ("", "strip", square),
        ("", "patch", "<bezier points='-1 -1 0, 1 -1 0'/><bezier points='-1 1 0, 0 1 0, 1 1 0'/>"),
        ("", "subdivision", &format!("{square}<vertexIndex index='1 2 3 3 2 4'/>")),
    ];
    let node = |(index, (pose, shape, inside)): (usize, &(&str, &str, &str))| {
        let (name, x) = (shape.split(' ').next().unwrap(), index as f32 * 2.4 - 8.4);
        format!(
            "<node position='{x} 0 0' {pose}><{shape} lit='false'>{inside}<texture href='flag.png'/></{name}></node>"
        )
    };
    let shot = shoot(&folder, &shapes.iter().enumerate().map(node).collect::<String>());
    for (index, (_, shape, _)) in shapes.iter().enumerate() {
        let x = index as f32 * 2.4 - 8.4;
        assert_eq!(shot.hues(&[(x - 0.5, 0.5), (x + 0.5, 0.5), (x - 0.5, -0.5)]), "rgb", "{shape}");
        assert_eq!(shot.at(x + 0.5, -0.5), [255; 3], "{shape}");
    }
}

#[test_needs(egl)]
fn textures_repeat_average_in_linear_light_when_small_and_let_light_through_their_holes() {
    let folder = studio();
    RgbImage::from_fn(512, 512, |x, y| Rgb([((x + y) % 2 * 255) as u8; 3])).save(folder.path("fine.png")).unwrap();
    RgbaImage::from_fn(64, 64, |x, _| [0, 255, 0, if x < 32 { 255 } else { 0 }].into())
        .save(folder.path("half.png"))
        .unwrap();
    let shot = shoot(
        &folder,
        "<node position='-5 5 0'><plane size='3.1' lit='false'><texture href='fine.png'/></plane></node>
         <node position='5 5 0'><plane size='8 4' lit='false'><texture href='flag.png' repeat='2 1' wrap='mirror' smooth='false'/></plane></node>
         <node position='0 -5 0.1'><plane size='4'><texture href='half.png'/></plane></node>
         <node position='0 -5 0' color='red'><plane size='6'/></node>",
    );
    assert!((-10..10).all(|step| (shot.brightness(-5.0 + step as f32 / 10.0, 5.0) - 188).abs() < 6));
    assert_eq!(shot.hues(&[(2.0, 6.0), (4.0, 6.0), (6.0, 6.0), (8.0, 6.0)]), "rggr");
    assert_eq!(shot.hues(&[(-1.0, -5.0), (1.0, -5.0)]), "gr");
}

#[test_needs(egl)]
fn each_kind_of_light_casts_its_shadow_where_the_geometry_says() {
    let folder = studio();
    let stage = "<plane size='20' specular='black'/><node position='-2 0 2'><sphere radius='0.7'/></node>";
    for light in [
        "<light type='parallel' position='-4 0 2'/>",
        "<light position='-8 0 5' shadow='true'/><node position='-8 0 5'><sphere radius='0.2'/></node>",
        "<light type='spotlight' position='-8 0 5' look_at='2 0 0' angle='70' shadow='true'/>",
    ] {
        let shot = shoot(&folder, &format!("{light}{stage}"));
        let (shaded, beside) = (shot.brightness(2.0, 0.0), shot.brightness(2.0, 2.5));
        assert!(shaded + 40 < beside && shaded > 20, "{light}: {shaded} beside {beside}");
        assert!((-20..20).all(|step| shot.brightness(1.0 + step as f32 / 10.0, -2.5) > shaded + 30), "{light} mottles");
    }
    let shot = shoot(&folder, &format!("<light position='-8 0 5'/>{stage}"));
    assert!(shot.brightness(2.0, 0.0) >= shot.brightness(2.0, 2.5));
}

#[test_needs(egl)]
fn a_shadow_is_softer_further_from_its_cause() {
    let folder = studio();
    let blurred_pixels = |height: f32| {
        let blocker = format!("<node position='{} 0 {height}'><plane size='4 30'/></node>", -height - 2.0);
        let shot = shoot(
            &folder,
            &format!("<light type='parallel' position='-1 0 1'/><plane size='30' specular='black'/>{blocker}"),
        );
        let (dark, light) = (shot.brightness(-0.9, 0.0), shot.brightness(0.9, 0.0));
        (-9..9).filter(|step| (dark + 4..light - 4).contains(&shot.brightness(*step as f32 / 10.0, 0.0))).count()
    };
    assert!(blurred_pixels(8.0) >= blurred_pixels(1.5) + 2);
}

#[test_needs(egl)]
fn light_adds_up_in_linear_colour_and_rolls_off_towards_white() {
    let folder = studio();
    let under = |lights: &str| {
        shoot(&folder, &format!("{lights}<plane size='4' color='1 0.5 0.5' ambient='black' specular='black'/>"))
            .at(0.0, 0.0)
    };
    let lamp = |intensity| format!("<light type='parallel' position='0 0 1' intensity='{intensity}'/>");
    assert!((under(&lamp(0.25).repeat(2))[0] - 188).abs() <= 1, "half of white's light is 188 in sRGB");
    let [bright, blinding] = [1.5, 12.0].map(|intensity| under(&lamp(intensity)));
    assert!(bright[0] < 256 && bright[0] > bright[1] + 50 && blinding[1] > 235, "{bright:?} {blinding:?}");
}

#[test_needs(egl)]
fn what_is_translucent_is_drawn_from_back_to_front_whatever_the_order_written() {
    let folder = studio();
    let pane =
        |z, color| format!("<node position='0 0 {z}' color='{color} 0.5'><box size='4 4 0.1' lit='false'/></node>");
    let (near, far) = (pane(1, "1 0 0"), pane(-1, "0 0 1"));
    for panes in [format!("{near}{far}"), format!("{far}{near}")] {
        let [red, _, blue] = shoot(&folder, &panes).at(0.0, 0.0);
        assert!((red - 128).abs() < 3 && (blue - 64).abs() < 3, "{red} {blue}");
    }
}

#[test_needs(egl)]
fn fog_hides_by_distance() {
    let folder = studio();
    let card = |x: f32, distance: f32| {
        format!(
            "<node position='{} 0 {}' scale='{distance}'><plane size='0.1' color='red' lit='false'/></node>",
            x * distance / 10.0,
            10.0 - distance
        )
    };
    let cards = [card(-1.5, 4.0), card(0.0, 15.0), card(1.5, 30.0)].concat();
    let shot = shoot(&folder, &format!("<fog color='blue' start='5' end='25'/>{cards}"));
    assert_eq!((shot.at(-1.5, 0.0), shot.at(1.5, 0.0)), ([255, 0, 0], [0, 0, 255]));
    assert!((shot.at(0.0, 0.0)[0] - 128).abs() < 3);
    assert!((shoot(&folder, &format!("<fog density='0.1'/>{cards}")).at(0.0, 0.0)[0] - 57).abs() < 3);
}

#[test_needs(egl)]
fn a_metal_mirrors_in_its_own_colour_and_a_polished_surface_has_a_small_highlight() {
    let folder = studio();
    let ball = |finish: &str| {
        shoot(&folder, &format!("<light type='parallel' position='0 0 1'/><sphere radius='5' color='red' {finish}/>"))
    };
    let (metal, polished, matte) =
        (ball("metallic='1' roughness='0.3'"), ball("roughness='0.15'"), ball("roughness='1'"));
    assert!(metal.at(3.0, -2.0)[0] + 60 < matte.at(3.0, -2.0)[0], "a metal scatters nothing");
    assert!(polished.at(0.0, 0.0)[1] > 200 && polished.at(2.0, 0.0)[1] < 60 && matte.at(0.0, 0.0)[1] < 80);
}

#[test_needs(egl)]
fn a_scale_that_passes_through_zero_is_drawn_lit_and_picked_from_outside() {
    let folder = studio();
    let scene = "<light type='parallel' position='0 0 1'/>
        <node id='it' pick='shape'><box size='4' color='red'/><node position='0 5 0'><torus color='red' tube='1'/></node>
          <animate attribute='scale' from='1 1 1' to='1 1 -1' dur='(4 / 60)'/>
          <on message='sensor-mouse-catch'>print(round(event.point.z * 100));</on></node>";
    for frame in 0..=4_i32 {
        let depth = (200 - 100 * frame).abs();
        folder.write(
            "pick.cues",
            format!(
                "{frame} move 100 100\n{frame} press left\n{frame} expect said {depth}\n{frame} expect it:volume >= 0"
            ),
        );
        let (shot, warnings) = shoot_with(&folder, scene, &format!("--frames {frame} --cues pick.cues"));
        assert!(warnings.is_empty() && shot.at(0.0, 0.0)[0] > 200, "frame {frame}: {warnings}");
        assert!(frame == 2 || shot.at(0.0, 5.5)[0] > 170, "frame {frame}");
    }
}

#[test_needs(egl)]
fn a_model_shows_its_own_materials_and_a_broken_asset_a_chequer() {
    let folder = studio();
    let corners = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nv 3 -1 0\nv 3 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1";
    folder.write(
        "cards.obj",
        format!("mtllib cards.mtl\n{corners}\nusemtl flag\nf 1/1 2/2 3/3 4/4\nusemtl leaf\nf 2 5 6 3"),
    );
    folder.write("cards.mtl", "newmtl flag\nKd 1 1 1\nmap_Kd flag.png\nnewmtl leaf\nKd 0 1 0");
    folder.write("broken.glb", "glTF, but not really");
    let (shot, warnings) = shoot_with(
        &folder,
        "<node scale='2'><mesh href='cards.obj'/></node><node position='0 -5 0' color='blue'><mesh href='cards.obj' size='4'/></node>
         <node position='-5 5 0' scale='4 4 0.01'><mesh href='broken.glb'/></node>
         <node position='5 5 0'><plane size='4'><texture href='lost.png'/></plane></node>",
        "",
    );
    assert_eq!(shot.hues(&[(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (4.0, 0.0), (-0.5, -5.5)]), "rgbgb");
    assert!(
        warnings.contains("scene.xml:3") && warnings.contains("scene.xml:4") && warnings.contains("lost.png"),
        "{warnings}"
    );
    for x in [-6.5, 3.5] {
        let [red, green, blue] = shot.at(x, 6.5);
        assert!(red > 150 && blue > 150 && green < 70 && shot.brightness(x + 1.0, 6.5) < 60);
    }
}

#[test_needs(egl)]
fn cut_faces_are_drawn_in_the_colour_of_what_cut_them() {
    let folder = studio();
    let shot = shoot(
        &folder,
        "<node position='-5 0 0' color='blue'><csg operation='difference'><box size='6 6 1'/>
           <node position='0 1.5 0.5' color='red'><box size='2 2 1'/></node><node position='0 -1.5 0'><box size='2'/></node></csg></node>
         <node position='5 0 0' color='lime'><sphere radius='3' specular='black'/><clip normal='0 0 1'/><clip normal='0 1 0' offset='1'/></node>",
    );
    assert_eq!(shot.hues(&[(-7.5, 0.0), (-5.0, 1.5), (-5.0, -1.5), (5.0, 0.0), (5.0, 2.0)]), "br-g-");
    assert!((shot.brightness(3.5, 0.0) - shot.brightness(5.0, -2.0)).abs() < 8, "the cap is flat");
}

#[test_needs(egl)]
fn lines_points_curves_and_accents_show() {
    let folder = studio();
    let shot = shoot(
        &folder,
        "<line x1='-8' y1='8' z1='0' x2='-2' y2='2' z2='0' radius='0.2' color='red'/><point x1='5' y1='5' z1='0' radius='0.3' color='lime'/>
         <bezier x1='-8' y1='-8' x2='-8' x3='8' x4='8' y4='-8' radius='0.2' color='blue'/>",
    );
    assert_eq!(shot.hues(&[(-5.0, 5.0), (-4.0, 5.0), (5.0, 5.0), (0.0, -2.0), (0.0, 0.0)]), "r-gb-");
    let [plain, joined, apart] = ["E", "É", "E\u{301}"]
        .map(|text| shoot(&folder, &format!("<text size='10' value='{text}' lit='false' color='white'/>")).0);
    let ink_above =
        |picture: &RgbImage| picture.enumerate_pixels().filter(|(_, y, pixel)| *y < 62 && pixel[0] == 255).count();
    assert!(joined == apart && ink_above(&plain) == 0 && ink_above(&joined) > 20);
}

#[test_needs(egl)]
fn a_shader_reads_time_variables_attributes_and_its_texture() {
    let folder = studio();
    folder.write(
        "lift.vert",
        "#version 330 core\nuniform mat4 model, view, projection; uniform float lift; in vec3 position;
        void main() { gl_Position = projection * view * (model * vec4(position, 1.0) + vec4(0.0, lift, 0.0, 0.0)); }",
    );
    let (shot, warnings) = shoot_with(
        &folder,
        "<node position='-5 0 0' color='0 0 1'><table id='levels' value='(0, 0.25)'/><plane size='4'><shader><fragment_shader>
           uniform float time, levels[2]; uniform vec3 color; out vec4 pixel; // déjà
           void main() { pixel = vec4(time, levels[0] < 1.0 && time > 0.0 ? levels[1] : 0.0, color.b, 1.0); }</fragment_shader></shader></plane></node>
         <plane size='4'><texture href='flag.png'/><shader><fragment_shader>varying vec2 uv; uniform sampler2D picture;
           void main() { gl_FragColor = texture2D(picture, uv).gbra; }</fragment_shader></shader></plane>
         <node position='5 0 0' color='red'><scalar id='lift' value='5'/><sphere><shader><vertex_shader href='lift.vert'/></shader></sphere></node>",
        "--frames 30",
    );
    assert_eq!(warnings, "");
    assert!(shot.at(-5.0, 0.0).iter().zip([128, 64, 255]).all(|(drawn, wanted)| (drawn - wanted).abs() <= 1));
    assert_eq!(shot.hues(&[(-1.0, 1.0), (1.0, 1.0), (5.0, 0.0), (5.0, 5.0)]), "br-r");
}

#[test_needs(egl)]
fn a_shader_error_is_reported_at_its_line_and_the_last_good_one_stays() {
    let folder = studio();
    let card = |statement: &str| {
        format!(
            "<plane size='4'><shader><fragment_shader>\nuniform float levl; out vec4 pixel;\nvoid main() {{\n{statement}\n}}</fragment_shader></shader></plane><scalar id='level'/>"
        )
    };
    folder.write("bad.xml", format!("<scene>{CAMERA}\n{}</scene>", card("pixel = vec4(1, 0, nothing, 1);")));
    let reported = folder.run("check bad.xml --format json").json();
    assert!(reported[0]["line"] == 5 && reported[0]["message"].as_str().unwrap().contains("nothing"), "{reported}");
    folder.write("save.cues", "2 reload bad.xml\n4 wait");
    folder.write("scene.xml", format!("<scene>{CAMERA}\n{}</scene>", card("pixel = vec4(levl, 1, 0, 1);")));
    let output = folder.run("render scene.xml --cues save.cues -o film.gif --size 200x200");
    assert!(
        output.stderr.contains("scene.xml:3") && output.stderr.contains("did you mean `level`"),
        "{}",
        output.stderr
    );
    assert_eq!(output.stderr.matches("scene.xml:5").count(), 1, "{}", output.stderr);
    assert_eq!(last_of_film(&folder).hue(0.0, 0.0), 'g');
}

#[test_needs(egl)]
fn a_shader_may_start_with_extensions_and_keeps_its_line_numbers() {
    let folder = studio();
    let card = |color: &str| {
        format!(
            "<plane size='4'><shader><fragment_shader>#extension GL_ARB_gpu_shader5 : enable
            #ifdef GL_ARB_shader_bit_encoding
            #extension GL_ARB_shader_bit_encoding : require
            #endif
            void main() {{ gl_FragColor = {color}; }}</fragment_shader></shader></plane>"
        )
    };
    assert_eq!(shoot(&folder, &card("vec4(0, 1, 0, 1)")).hue(0.0, 0.0), 'g');
    folder.write("bad.xml", format!("<scene>{}</scene>", card("nothing")));
    assert_eq!(folder.run("check bad.xml --format json").json()[0]["line"], 5);
}

#[test_needs(egl)]
fn what_a_shader_leaves_clear_hides_nothing_and_a_slip_that_drivers_allow_is_reported() {
    let folder = studio();
    let card =
        |glsl: &str| format!("<plane size='4'><shader><fragment_shader>{glsl}</fragment_shader></shader></plane>");
    let half = card(
        "/* in vec2 old; */ layout(location = 0) out highp vec4 pixel; in vec2 uv; void main() { pixel = vec4(1, 0, 0, uv.x < 0.5); }",
    );
    let shot = shoot(&folder, &format!("{half}<node position='0 0 -1' color='0 1 0 0.9'><plane size='6'/></node>"));
    assert_eq!(shot.hues(&[(-1.0, 0.0), (1.0, 0.0)]), "rg");
    let (_, warnings) = shoot_with(&folder, &card("in vec2 vUv;\nout vec3 rgb; void main() { rgb = vUv.xyx; }"), "");
    assert!(warnings.contains("`vUv` a value") && warnings.contains("out vec4 rgb"), "{warnings}");
}

#[test_needs(egl)]
fn ten_thousand_copies_take_a_handful_of_draw_calls_and_a_still_scene_uploads_nothing() {
    let folder = studio();
    folder.write("chip.obj", "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3");
    let crowd =
        "<repeat id='i' end='10000'><node position='({#i} % 100 / 10) ({#i} / 1000) 0' color='hsl({#i}, 1, 0.5)'>
        <mesh href='chip.obj'><texture href='flag.png'/></mesh></node></repeat>";
    let last_picture = |more: &str| {
        folder.write("scene.xml", format!("<scene>{crowd}{more}</scene>"));
        let stats = folder.run("render scene.xml -o film.gif --size 64x64 --frames 4 --stats -").json();
        ["draw_calls", "uploaded_bytes"].map(|name| stats[name].as_u64().unwrap())
    };
    assert_eq!(last_picture(""), [0, 0]);
    let [calls, bytes] = last_picture("<node><box/><on every='frame'>me.x += 0.01;</on></node>");
    assert!((1..=10).contains(&calls) && bytes < 2000, "{calls} calls and {bytes} bytes");
}

#[test_needs(egl)]
fn a_shape_keeps_its_shader_when_the_file_goes_and_is_plain_if_there_never_was_one() {
    let folder = studio();
    let card =
        |file: &str| format!("<plane size='4' color='red'><shader><fragment_shader href='{file}'/></shader></plane>");
    folder.write("green.frag", "out vec4 pixel; void main() { pixel = vec4(0, 1, 0, 1); }");
    folder.write("lost.xml", format!("<scene>{CAMERA}{}</scene>", card("gone.frag")));
    folder.write("save.cues", "2 reload lost.xml\n4 wait");
    folder.write("scene.xml", format!("<scene>{CAMERA}{}</scene>", card("green.frag")));
    let output = folder.run("render scene.xml --cues save.cues -o film.gif --size 200x200");
    assert!(output.stderr.contains("gone.frag"), "{}", output.stderr);
    assert_eq!(last_of_film(&folder).hue(0.0, 0.0), 'g');
    assert_eq!(shoot_with(&folder, &card("gone.frag"), "").0.hue(0.0, 0.0), 'r');
}

#[test_needs(egl)]
fn a_sampler_may_have_any_name_and_a_uniform_that_nothing_fills_is_shown_at_its_line() {
    let folder = studio();
    let (shot, warnings) = shoot_with(
        &folder,
        "<plane size='4'><texture href='flag.png'/><shader><fragment_shader>in vec2 uv; uniform sampler2D smoke;
           uniform float gain = 2.0;
           void main() { gl_FragColor = texture(smoke, uv) + gain; }</fragment_shader></shader></plane>",
        "",
    );
    assert_eq!(shot.hues(&[(-1.0, 1.0), (1.0, 1.0)]), "rg");
    assert!(warnings.contains("`gain` stays 0") && warnings.contains("scene.xml:3"), "{warnings}");
}
