// Lets the ink on the other sheet spread and fade, and adds this frame's stroke.
#version 150
uniform samplerRect fs_decal;
uniform vec4 glsl_fs_4fv_stroke;
uniform vec3 glsl_fs_3fv_ink;
uniform float glsl_fs_decay;
in vec2 texel;
out vec4 outColor0;

const float SPREAD = 0.3;
const float RADIUS = 7.0;
// Fresh ink is far brighter than white, which only a float texture can hold.
const float LOAD = 8.0;

vec3 ink_at(float right, float up) {
    return texture(fs_decal, texel + vec2(right, up)).rgb;
}

void main() {
    vec3 around = (ink_at(1.0, 0.0) + ink_at(-1.0, 0.0) + ink_at(0.0, 1.0) + ink_at(0.0, -1.0)) / 4.0;
    vec3 old = mix(ink_at(0.0, 0.0), around, SPREAD) * (1.0 - glsl_fs_decay);

    vec2 from = glsl_fs_4fv_stroke.xy, way = glsl_fs_4fv_stroke.zw - from;
    float along = clamp(dot(texel - from, way) / max(dot(way, way), 1e-6), 0.0, 1.0);
    float cover = 1.0 - smoothstep(0.0, RADIUS, distance(texel, from + way * along));
    outColor0 = vec4(max(old, glsl_fs_3fv_ink * LOAD * cover), 1.0);
}
