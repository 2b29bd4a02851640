uniform sampler2D image, metal_map, normal_map, emission_map, occlusion_map;
// The alpha below which nothing is drawn, and 1 if the rest is blended.
uniform vec2 cg_coverage;
// The colour; metal, roughness, the normal map's scale and 1 if it is tinted; the emission and 1 if it is unlit.
uniform vec4 cg_material[3];

in vec3 cg_point, cg_facing;
in vec2 cg_uv;
// The colour, and the rest of an `Instance`.
flat in mat4 cg_look;
#ifdef HAS_VertexColors
in vec4 cg_tint;
#endif

out vec4 pixel;

const float USUAL_ROUGHNESS = 0.467;
const int IS_COLORED = 1, IS_UNLIT = 2, IS_GROUND = 4;

// The tangent frame comes from screen-space derivatives, so a mesh needs no tangents.
vec3 bumped(vec3 normal) {
    vec3 across = cross(dFdy(cg_point), normal), along = cross(normal, dFdx(cg_point));
    vec3 right = across * dFdx(cg_uv.x) + along * dFdy(cg_uv.x), down = across * dFdx(cg_uv.y) + along * dFdy(cg_uv.y);
    vec3 bump = texture(normal_map, cg_uv).xyz * 2.0 - 1.0;
    float size = max(max(length(right), length(down)), 1e-30);
    return normalize((right * bump.x - down * bump.y) / size * cg_material[1].z + normal * bump.z + 1e-12);
}

void main() {
    int flags = int(cg_look[3].w);
    vec3 normal = normalize(cg_facing + 1e-12) * (gl_FrontFacing ? 1.0 : -1.0), emission = vec3(0.0);
    Surface surface = Surface(cg_point, normal, cg_look[0].rgb, cg_look[1].rgb, cg_look[2].rgb, 0.0, USUAL_ROUGHNESS, 1.0);
    vec4 own = vec4(1.0);
    bool takes_color = true, takes_look = true;
#ifdef HAS_VertexColors
    own = cg_tint;
    takes_color = (flags & IS_COLORED) != 0;
#endif
#ifdef HAS_Material
    own *= cg_material[0];
    takes_look = cg_material[1].w > 0.0;
    takes_color = takes_look && (flags & IS_COLORED) != 0;
    surface.metallic = cg_material[1].x;
    surface.roughness = cg_material[1].y;
    emission = cg_material[2].rgb;
    flags |= int(cg_material[2].w) * IS_UNLIT;
#endif
#ifdef HAS_ColorMap
    vec4 texel = texture(image, cg_uv);
#ifdef HAS_Cutout
    texel.rgb = min(texel.rgb / max(texel.a, 1e-3), 1.0);
#endif
    own *= texel;
#endif
#ifdef HAS_MetalMap
    vec2 finish = texture(metal_map, cg_uv).bg;
    surface.metallic *= finish.x;
    surface.roughness *= finish.y;
#endif
#ifdef HAS_NormalMap
    surface.normal = bumped(normal);
#endif
#ifdef HAS_EmissionMap
    emission *= texture(emission_map, cg_uv).rgb;
#endif
#ifdef HAS_OcclusionMap
    surface.openness = texture(occlusion_map, cg_uv).r;
#endif
    if (!cg_is_in_slab()) discard;
    float alpha = cg_look[0].a;
#ifdef HAS_Cutout
    if (own.a < cg_coverage.x) discard;
    alpha *= mix(1.0, own.a, cg_coverage.y);
#endif
#ifndef HAS_DepthOnly
    surface.color = own.rgb * (takes_color ? surface.color : vec3(1.0));
    surface.ambient = own.rgb * (takes_color ? surface.ambient : vec3(1.0));
    if (takes_look && cg_look[1].w >= 0.0) surface.metallic = cg_look[1].w;
    if (takes_look && cg_look[2].w >= 0.0) surface.roughness = cg_look[2].w;
    emission += cg_look[3].rgb;
    vec3 light = (flags & IS_UNLIT) != 0 ? min(surface.color + emission, 1.0) : tone_mapped(lit(surface, normal) + emission);
    if ((flags & IS_GROUND) != 0 && frame_eye.w > 0.0) {
        alpha *= smoothstep(0.25, 1.0, -cg_look[1].w / distance(frame_eye.xyz, cg_point));
    }
    pixel = vec4(fogged(srgb(light), cg_point) + dither(), alpha);
#endif
}
