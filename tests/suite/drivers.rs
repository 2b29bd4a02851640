//! Drawing on graphics drivers that offer less. Mesa's variables make it stand in for them.

use image::RgbImage;
use test_tools::test_needs;

use crate::support::{Folder, Output};

/// With no desktop OpenGL 3.3 on offer, the renderer takes OpenGL ES.
fn only_es(version: &str) -> [(&str, &str); 2] {
    [("MESA_GL_VERSION_OVERRIDE", "2.1"), ("MESA_GLES_VERSION_OVERRIDE", version)]
}

fn render(folder: &Folder, scene: &str, variables: &[(&str, &str)]) -> (RgbImage, String) {
    let mut command = folder.command(&format!("render {scene} -o shot.png --size 160x90 --frames 20"));
    let output = Output::of(command.envs(variables.iter().copied()));
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    (folder.picture("shot.png"), output.stderr)
}

#[test_needs(egl)]
fn opengl_es_3_draws_what_desktop_opengl_does() {
    let folder = Folder::copy_of("scenes");
    for scene in
        ["interaction/gallery.xml", "lantern.xml", "pieces/pendulum.xml", "fluids/tank.xml", "fluids/torch.xml"]
    {
        let (desktop, _) = render(&folder, scene, &[]);
        let (embedded, warnings) = render(&folder, scene, &only_es("3.0"));
        assert_eq!(warnings, "", "{scene}");
        let differing = desktop.iter().zip(embedded.iter()).filter(|(a, b)| a.abs_diff(**b) > 8).count();
        assert!(differing < desktop.len() / 200, "{scene}: {differing}");
    }
}

#[test_needs(egl)]
fn a_shader_that_was_written_for_the_desktop_runs_on_opengl_es() {
    let scene = "<scene><plane><shader><fragment_shader>#version 330
        void main() {
        #ifdef GL_ES
            float green = 1;
            gl_FragColor = vec4(0, green, 0, 1);
        #endif
        }</fragment_shader></shader></plane></scene>";
    let (picture, warnings) = render(&Folder::with(&[("scene.xml", scene)]), "scene.xml", &only_es("3.2"));
    assert_eq!((picture.get_pixel(80, 45).0, warnings.as_str()), ([0, 255, 0], ""));
}

#[test_needs(egl)]
fn a_driver_that_refuses_a_built_in_shader_gives_one_warning() {
    let folder = Folder::with(&[("scene.xml", "<scene><box/><sphere color='#ff000080'/></scene>")]);
    let variables = [("MESA_GL_VERSION_OVERRIDE", "3.3"), ("MESA_GLSL_VERSION_OVERRIDE", "150")];
    let (_, warnings) = render(&folder, "scene.xml", &variables);
    assert_eq!(warnings.matches("refuses a built-in shader").count(), 1, "{warnings}");
}
