// The per-frame uniforms that every built-in shader sees, and the conversion of light to a pixel.

struct Lamp {
    vec4 position;  // With a w of 0, the direction to a light that is far away.
    vec4 color;     // w is the range, or 0 for none.
    vec4 direction; // w is the cosine of half a spotlight's cone, or -2 for no cone.
    vec4 shadow;    // The first layer, the far distance or 0 for no shadow, the slope of a map's edge, 1 for six maps.
    vec4 falloff;   // x is the distance at which an inverse-square light has its colour, or 0 for any other light.
};

layout(std140) uniform Frame {
    mat4 to_sun_map;
    vec4 sun_scale;  // In metres: the width of a texel, and the depth of the map.
    vec4 frame_eye;  // With a w of 0, the direction to a parallel camera.
    vec4 lighting;   // The number of lamps, the strength of light from all around, the picture's size.
    vec4 backdrop_top, backdrop_bottom;
    vec4 fog_color;  // w is 0 if it takes the backdrop's.
    vec4 fog;        // The density, the start, and for an even fog how much each metre hides.
    Lamp lamps[8];   // A sun that casts shadows comes first.
};

float noise() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

// Dither of less than half a step hides banding in dark gradients, and leaves a flat colour exact.
float dither() {
    return (noise() - 0.5) * 0.9 / 255.0;
}

vec3 backdrop() {
    return mix(backdrop_bottom.rgb, backdrop_top.rgb, gl_FragCoord.y / lighting.w);
}

// Leaves ordinary colours as they are, and rolls bright ones off towards white.
vec3 tone_mapped(vec3 light) {
    const float KNEE = 0.8;
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= KNEE) return max(light, 0.0);
    float shown = 1.0 - (1.0 - KNEE) * exp((KNEE - peak) / (1.0 - KNEE));
    return mix(light * shown / peak, vec3(shown), 1.0 - exp(0.2 * (shown - peak)));
}

vec3 srgb(vec3 light) {
    return mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

// The share of a point's colour that fog hides.
float fogginess(vec3 point) {
#ifdef HAS_Fog
    float depth = frame_eye.w > 0.0 ? distance(point, frame_eye.xyz) : -dot(point, frame_eye.xyz);
    depth = max(depth - fog.y, 0.0);
    return fog.z > 0.0 ? min(depth * fog.z, 1.0) : 1.0 - exp(-depth * fog.x);
#else
    return 0.0;
#endif
}

vec3 fogged(vec3 shown, vec3 point) {
    return mix(shown, mix(backdrop(), fog_color.rgb, fog_color.w), fogginess(point));
}

vec3 unprojected(mat4 from_clip, vec2 on_picture, float depth) {
    vec4 point = from_clip * vec4(vec3(on_picture, depth) * 2.0 - 1.0, 1.0);
    return point.xyz / point.w;
}
