//! Each attribute of appearance shows on each shape, however it is written.

use image::{Rgb, RgbImage};
use test_tools::test_needs;

use crate::pictures::{Shot, shoot, shoot_with, studio};
use crate::support::{CAMERA, Folder};

/// An orthographic camera and a parallel light, both head on. Any surface that faces them shows its full highlight.
const STAGE: &str = "<user><view_volume type='ortho' left='-10' right='10' bottom='-10' top='10'/></user>
    <light type='parallel' position='0 0 1' intensity='0.5' shadow='false'/>";

/// Each shape faces the camera at its node's origin.
const SHAPES: [&str; 22] = [
    "<box LOOK/>",
    "<sphere LOOK/>",
    "<cylinder LOOK/>",
    "<node rotation='26.6 0 0'><cone height='2' LOOK/></node>",
    "<capsule radius='1' height='3' LOOK/>",
    "<torus radius='0.6' tube='0.6' LOOK/>",
    "<plane LOOK/>",
    "<quad x1='-1' y1='-1' x2='1' y2='-1' x3='1' y3='1' x4='-1' y4='1' LOOK/>",
    "<line x1='-1' x2='1' radius='1' LOOK/>",
    "<point radius='1' LOOK/>",
    "<node scale='4 1 1'><text value='I' size='3' LOOK/></node>",
    "<mesh href='card.obj' LOOK/>",
    "<strip LOOK><vertexCoordinate point='-1 -1 0  1 -1 0  0 1 0'/></strip>",
    "<bezier points='-1 0 0, 1 0 0' radius='1' LOOK/>",
    "<patch LOOK><bezier points='-1 -1 0, 1 -1 0'/><bezier points='-1 1 0, 1 1 0'/></patch>",
    "<subdivision LOOK><vertexCoordinate point='-1 -1 0  1 -1 0  0 1 0'/><vertexIndex index='1 2 3'/></subdivision>",
    "<csg LOOK><box/></csg>",
    "<graph LOOK><tabparticle><particle index='1' x='-1' y='-1'/><particle index='2' x='1' y='-1'/>
       <particle index='3' y='1'/></tabparticle><tabface><face>1 2 3</face></tabface></graph>",
    "<node rotation='90 0 0'><circle radius='0.6' x='-0.6' width='1' LOOK/></node>",
    "<node rotation='90 0 0'><ellipse a='0.6' b='0.6' x='-0.6' width='1' LOOK/></node>",
    "<node rotation='90 0 0'><spiral radius='0.6' x='-0.6' width='1' LOOK/></node>",
    "<node rotation='90 0 0'><path points='-1 0 0, -1 0 0, 1 0 0, 1 0 0' width='2' LOOK/></node>",
];

/// Compares a pixel with that of the same shape in plain dark red, whose highlight is white.
type Test = fn([i32; 3], [i32; 3]) -> bool;

fn place(index: usize) -> (f32, f32) {
    ((index % 8) as f32 * 2.5 - 8.75, (index / 8) as f32 * 3.0 - 7.5)
}

fn exhibition(shapes: impl IntoIterator<Item = String>) -> String {
    let node = |(index, shape)| {
        let (x, y) = place(index);
        format!("<node position='{x} {y} 0' color='0.6 0 0'>{shape}</node>")
    };
    STAGE.to_owned() + shapes.into_iter().enumerate().map(node).collect::<String>().as_str()
}

fn exhibit(shot: &Shot, index: usize) -> [i32; 3] {
    let (x, y) = place(index);
    shot.at(x, y)
}

fn all_shapes_with(look: &str) -> String {
    exhibition(SHAPES.map(|shape| shape.replace("LOOK", look)))
}

fn check_every_shape(look: &str, holds: Test) {
    let folder = studio();
    folder.write("card.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3");
    let plain = shoot(&folder, &all_shapes_with(""));
    let shot = shoot(&folder, &all_shapes_with(look));
    for (index, shape) in SHAPES.iter().enumerate() {
        let (pixel, plain) = (exhibit(&shot, index), exhibit(&plain, index));
        assert!(holds(pixel, plain) && !holds(plain, plain), "{look} makes {pixel:?} of {plain:?} on {shape}");
    }
}

#[test_needs(egl)]
fn every_shape_takes_color() {
    check_every_shape("color='blue'", |[red, _, blue], _| blue > red + 60);
}

#[test_needs(egl)]
fn every_shape_takes_emission() {
    check_every_shape("emission='lime'", |[red, green, _], _| green > red + 40);
}

#[test_needs(egl)]
fn every_shape_takes_glow() {
    check_every_shape("glow='2'", |[red, ..], [plain, ..]| red > plain + 40);
}

#[test_needs(egl)]
fn every_shape_takes_blend() {
    check_every_shape("blend='multiply'", |pixel, _| pixel == [0; 3]);
}

#[test_needs(egl)]
fn every_shape_takes_shadow() {
    let folder = studio();
    folder.write("card.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3");
    // The wall is so far back that the shadows fall above all the shapes.
    let wall =
        "<light type='parallel' position='0 -1 1' shadow='true'/><node position='0 0 -9'><plane size='20'/></node>";
    let [shaded, clear] = ["", "shadow='false'"].map(|look| shoot(&folder, &(all_shapes_with(look) + wall)));
    for (index, shape) in SHAPES.iter().enumerate() {
        let (x, y) = place(index);
        assert!(shaded.brightness(x, y + 9.0) + 15 < clear.brightness(x, y + 9.0), "{shape}");
    }
}

#[test_needs(egl)]
fn every_shape_takes_lit() {
    check_every_shape("lit='false'", |pixel, _| pixel == [153, 0, 0]);
}

#[test_needs(egl)]
fn every_shape_takes_ambient() {
    check_every_shape("ambient='blue'", |[_, green, blue], [_, plain, _]| green == plain && blue > green + 10);
}

#[test_needs(egl)]
fn every_shape_takes_specular() {
    check_every_shape("specular='0 0 0.4'", |[_, green, blue], [_, _, plain]| green < 10 && blue > plain + 20);
}

#[test_needs(egl)]
fn every_shape_takes_metallic() {
    check_every_shape("metallic='1'", |[red, green, _], [plain, ..]| green < 30 && red > plain + 40);
}

#[test_needs(egl)]
fn every_shape_takes_roughness() {
    check_every_shape("roughness='1'", |[_, green, _], [_, plain, _]| green + 30 < plain);
}

#[test_needs(egl)]
fn every_shape_takes_shininess() {
    check_every_shape("shininess='2'", |[_, green, _], [_, plain, _]| green + 30 < plain);
}

#[test_needs(egl)]
fn a_child_of_a_shape_looks_like_the_attribute_that_it_stands_for() {
    let folder = studio();
    let pairs = [
        ("<color value='teal'/>", "color='teal'"),
        ("<color r='0.2' g='0.5' b='0.9' a='0.6'/>", "color='0.2 0.5 0.9 0.6'"),
        ("<color value='blue' g='1'/>", "color='cyan'"),
        ("<material><diffuse value='teal'/></material>", "color='teal'"),
        ("<material><diffuse r='0.2' g='0.5' b='0.9' a='0.6'/></material>", "color='0.2 0.5 0.9 0.6'"),
        ("<material><ambient value='teal'/></material>", "ambient='teal'"),
        ("<material><ambient r='0.4' g='0.6' b='0.9'/></material>", "ambient='0.4 0.6 0.9'"),
        ("<material><specular value='teal'/></material>", "specular='teal'"),
        ("<material><specular r='0.2' g='0.4' b='0.5'/></material>", "specular='0.2 0.4 0.5'"),
        ("<material><emission value='teal'/></material>", "emission='teal'"),
        ("<material><emission r='0.2' g='0.5' b='0.9'/></material>", "emission='0.2 0.5 0.9'"),
        ("<material><shininess s='100'/></material>", "shininess='100'"),
    ];
    let [children, attributes, plain] = [
        pairs.map(|(child, _)| format!("<plane>{child}</plane>")),
        pairs.map(|(_, attribute)| format!("<plane {attribute}/>")),
        pairs.map(|_| "<plane/>".into()),
    ]
    .map(|shapes| shoot(&folder, &exhibition(shapes)));
    for (index, (child, _)) in pairs.iter().enumerate() {
        assert_eq!(exhibit(&children, index), exhibit(&attributes, index), "{child}");
        assert_ne!(exhibit(&children, index), exhibit(&plain, index), "{child}");
    }
}

#[test]
fn an_alpha_that_makes_nothing_translucent_is_reported() {
    for child in ["<ambient r='1' a='0.5'/>", "<specular r='1' a='0.5'/>", "<emission r='1' a='0.5'/>"] {
        let check = |diffuse: &str| {
            let scene = format!("<scene><box><material>\n{child}{diffuse}</material></box></scene>");
            Folder::with(&[("scene.xml", &scene)]).run("check scene.xml").stderr
        };
        let said = check("");
        assert!(said.contains("scene.xml:1") && said.contains("does not make this shape translucent"), "{said}");
        assert!(!check("<diffuse a='0.5'/>").contains("warning"));
    }
}

#[test_needs(egl)]
fn a_camera_draws_only_between_near_and_far() {
    let folder = studio();
    let cards = "<node position='-1 0 6'><plane color='red' lit='false'/></node><plane color='lime' lit='false'/>
        <node position='4 0 -10'><plane size='2' color='blue' lit='false'/></node>";
    for (camera, seen) in [
        ("", "rgb"),
        ("<viewpoint position='0 0 10' fov='90' near='5' far='15' current='true'/>", "-g-"),
        ("<user><view_volume left='-5' right='5' bottom='-5' top='5' near='5' far='15'/></user>", "-g-"),
    ] {
        assert_eq!(shoot(&folder, &format!("{camera}{cards}")).hues(&[(-2.5, 0.0), (0.0, 0.0), (2.0, 0.0)]), seen);
    }
}

#[test_needs(egl)]
fn a_window_sets_the_background_and_the_outline() {
    let folder = studio();
    folder.write("hover.cues", "1 move 100 100");
    let corner_and_edge = |window: &str| {
        let scene = format!("<plane size='8' color='black'/><environment><windows>{window}</windows></environment>");
        let (shot, _) = shoot_with(&folder, &scene, "--cues hover.cues");
        (shot.at(9.0, 9.0), shot.at(4.0, 0.0)[0] > 100)
    };
    assert_eq!(corner_and_edge("<window/>"), ([0, 0, 0], true));
    assert_eq!(corner_and_edge("<window background='blue' passive_highlight='false'/>"), ([0, 0, 255], false));
}

#[test_needs(egl)]
fn the_scene_can_do_without_the_outline() {
    let folder = studio();
    folder.write("hover.cues", "1 move 100 100\n1 expect root:hovered == true");
    for (scene, is_outlined) in [("<scene>", true), ("<scene passive_highlight='false'>", false)] {
        folder.write("scene.xml", format!("{scene}{CAMERA}<plane size='8' color='black'/></scene>"));
        folder.run("render scene.xml --cues hover.cues -o shot.png --size 200x200").succeeds();
        let shot = Shot(folder.picture("shot.png"));
        assert_eq!(shot.at(4.0, 0.0)[0] > 100, is_outlined);
    }
}

#[test_needs(egl)]
fn the_ground_has_its_colour_and_a_light_ends_at_its_range() {
    let folder = studio();
    assert_eq!(shoot(&folder, "<ground y='-2' color='lime'/>").hues(&[(0.0, -6.0), (0.0, 6.0)]), "g-");
    let [endless, short] = ["<light position='0 0 2'/>", "<light position='0 0 2' range='4'/>"]
        .map(|light| shoot(&folder, &format!("{light}<plane size='20' ambient='black' specular='black'/>")));
    assert!(short.brightness(0.0, 0.0) > 80 && short.brightness(5.0, 0.0) < 5 && endless.brightness(5.0, 0.0) > 80);
}

#[test_needs(egl)]
fn a_command_takes_a_screenshot_of_a_background_that_it_has_added_to() {
    let folder = studio();
    let add = "<set_environment_attribute_value operator='+='><window background='0 0 1 0'/></set_environment_attribute_value>";
    let commands = format!("<command><action>{add}<screenshot value='sky'/></action></command>");
    folder.write(
        "scene.xml",
        format!("<scene background='red'><initializationScript>{commands}</initializationScript></scene>"),
    );
    folder.run("simulate scene.xml --frames 1 --size 8x8 --output shots").succeeds();
    assert_eq!(folder.picture("shots/sky.png").get_pixel(4, 4).0, [255, 0, 255]);
}

#[test_needs(egl)]
fn a_texture_that_is_not_smooth_keeps_its_pixels_square() {
    let folder = studio();
    RgbImage::from_fn(2, 1, |x, _| Rgb([255 * x as u8; 3])).save(folder.path("two.png")).unwrap();
    let beside_the_edge = |smooth: &str| {
        let shot = shoot(&folder, &format!("<plane size='16' lit='false'><texture href='two.png' {smooth}/></plane>"));
        [shot.brightness(-0.5, 0.0), shot.brightness(0.5, 0.0)]
    };
    assert_eq!(beside_the_edge("smooth='false'"), [0, 255]);
    assert!(beside_the_edge("").iter().all(|grey| (50..230).contains(grey)));
}

#[test_needs(egl)]
fn a_spotlight_is_as_wide_as_its_angle() {
    let spotlight = "<light type='spotlight' position='0 0 8' angle='90'/>";
    let shot = shoot(&studio(), &format!("{spotlight}<plane size='20' ambient='black' specular='black'/>"));
    assert!(shot.brightness(5.0, 0.0) > 80 && shot.brightness(9.0, 0.0) < 5);
}

#[test_needs(egl)]
fn a_parallel_light_casts_a_shadow_unless_it_is_told_not_to() {
    let folder = studio();
    let behind_the_box = |shadow: &str| {
        let things = "<plane size='20' ambient='black'/><node position='-4 0 4'><box size='2'/></node>";
        shoot(&folder, &format!("<light type='parallel' position='-1 0 1' {shadow}/>{things}")).brightness(0.0, 0.0)
    };
    assert!(behind_the_box("") < 20 && behind_the_box("shadow='false'") > 80);
}

#[test_needs(egl)]
fn a_view_volume_has_its_edges_on_its_near_plane() {
    let volume = "<user><view_volume left='-5' right='5' bottom='-5' top='5' near='5'/></user>";
    let shot = shoot(&studio(), &format!("{volume}<plane size='10' color='lime' lit='false'/>"));
    assert_eq!(shot.hues(&[(4.5, 0.0), (5.5, 0.0)]), "g-");
}
