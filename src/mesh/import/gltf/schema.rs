//! The JSON of glTF 2 and of the extensions that we read, under the specification's names. Nothing here is checked: an
//! index may be out of range, and a number may be infinite.

use std::collections::BTreeMap;

use serde::Deserialize;

pub const EXTENSIONS: [&str; 18] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    // This holds only credits and the like.
    "KHR_xmp_json_ld",
];

/// Declares JSON objects. A field that the file leaves out takes the value after its `=`, or else its type's default.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)* })*) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: None$(.or(Some($default)))?.unwrap_or_default(),)* }
            }
        }
    )*};
}

/// Accessors, by the name of what they hold.
pub type Attributes = BTreeMap<String, usize>;

objects! {
    Root {
        asset: Option<Asset>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        extensions: RootExtensions,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<Camera>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
    }
    Asset { version: String, }
    RootExtensions { #[serde(rename = "KHR_lights_punctual")] lights: Lights, }
    Lights { lights: Vec<Light>, }
    Scene { nodes: Vec<usize>, }

    Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: [f32; 3],
        rotation: [f32; 4] = [0.0, 0.0, 0.0, 1.0],
        scale: [f32; 3] = [1.0; 3],
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] light: Option<LightReference>,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
    }
    LightReference { light: usize, }
    Instancing { attributes: Attributes, }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    Camera { name: String, perspective: Option<Lens>, orthographic: Option<Lens>, }
    Lens { yfov: f32, ymag: f32, znear: f32, zfar: Option<f32>, }
    Light {
        #[serde(rename = "type")] kind: String,
        color: [f32; 3] = [1.0; 3],
        intensity: f32 = 1.0,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4, }

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: u32 = 4,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>, }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32>, }

    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, }
    Channel { sampler: usize, target: Target, }
    Target { node: Option<usize>, path: String, extensions: TargetExtensions, }
    TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: Pointer, }
    Pointer { pointer: String, }
    Keys { input: usize, output: usize, interpolation: String, }

    Material {
        pbr_metallic_roughness: MetalRoughness,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: String,
        alpha_cutoff: f32 = 0.5,
        extensions: MaterialExtensions,
    }
    MetalRoughness {
        base_color_factor: [f32; 4] = [1.0; 4],
        base_color_texture: Option<TextureUse>,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<TextureUse>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<Unlit>,
        #[serde(rename = "KHR_materials_emissive_strength")] emission: Emission,
        #[serde(rename = "KHR_materials_ior")] refraction: Refraction,
        #[serde(rename = "KHR_materials_specular")] specular: Specular,
        #[serde(rename = "KHR_materials_transmission")] transmission: Transmission,
        #[serde(rename = "KHR_materials_volume")] volume: Volume,
    }
    SpecularGlossiness {
        diffuse_factor: [f32; 4] = [1.0; 4],
        diffuse_texture: Option<TextureUse>,
        specular_factor: [f32; 3] = [1.0; 3],
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Option<TextureUse>,
    }
    Unlit {}
    Emission { emissive_strength: f32 = 1.0, }
    Refraction { ior: f32 = 1.5, }
    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Option<TextureUse>,
        specular_color_factor: [f32; 3] = [1.0; 3],
        specular_color_texture: Option<TextureUse>,
    }
    Transmission { transmission_factor: f32, transmission_texture: Option<TextureUse>, }
    Volume { thickness_factor: f32, attenuation_distance: f32 = f32::INFINITY, attenuation_color: [f32; 3] = [1.0; 3], }

    TextureUse { index: usize, tex_coord: u32, scale: f32 = 1.0, strength: f32 = 1.0, extensions: UseExtensions, }
    UseExtensions { #[serde(rename = "KHR_texture_transform")] transform: Transform, }
    Transform { offset: [f32; 2], rotation: f32, scale: [f32; 2] = [1.0; 2], tex_coord: Option<u32>, }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions, }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")] webp: Source,
        #[serde(rename = "KHR_texture_basisu")] basis: Source,
    }
    Source { source: Option<usize>, }
    Sampler { mag_filter: u32, wrap_s: u32, wrap_t: u32, }
    Image { uri: Option<String>, buffer_view: Option<usize>, }

    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")] kind: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparseList, values: SparseList, }
    SparseList { buffer_view: usize, byte_offset: usize, component_type: u32, }
    View { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, extensions: ViewExtensions, }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Meshopt>,
    }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: String = "NONE".into(),
    }
    Buffer { uri: Option<String>, }
}
