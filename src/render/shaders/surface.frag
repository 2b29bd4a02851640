#version 330
uniform mat4 to_shadow;
uniform vec4 eye, lighting;
uniform vec4 lamp_position[8], lamp_color[8], lamp_direction[8];
uniform sampler2DShadow shadow_map;
in vec3 world_position, world_normal;
flat in vec4 surface_color, surface_ambient, surface_specular, surface_emission;
out vec4 pixel;

const vec3 SKY = vec3(0.92, 0.98, 1.12);
const vec3 GROUND = vec3(0.42, 0.38, 0.36);

// The share of the first lamp that reaches this point.
float unshadowed(vec3 normal, vec3 to_lamp) {
    // Looking from a little above the surface keeps it from shadowing itself.
    vec3 lifted = world_position + (normal * 3.0 + to_lamp * 1.5) * lighting.z;
    vec3 at = (to_shadow * vec4(lifted, 1.0)).xyz * 0.5 + 0.5;
    vec2 reach = 1.25 / vec2(textureSize(shadow_map, 0));
    float lit = 0.0;
    for (int x = -1; x <= 1; x++) {
        for (int y = -1; y <= 1; y++) {
            lit += textureLod(shadow_map, vec3(at.xy + vec2(x, y) * reach, min(at.z, 1.0)), 0.0);
        }
    }
    vec2 from_middle = abs(at.xy - 0.5);
    return mix(lit / 9.0, 1.0, smoothstep(0.48, 0.5, max(from_middle.x, from_middle.y)));
}

// Leaves ordinary colours as they are, and rolls bright ones off towards white.
vec3 tone_mapped(vec3 light) {
    const float KNEE = 0.8;
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= KNEE) return light;
    float shown = 1.0 - (1.0 - KNEE) * exp((KNEE - peak) / (1.0 - KNEE));
    return mix(light * shown / peak, vec3(shown), 1.0 - exp(0.2 * (shown - peak)));
}

vec3 srgb(vec3 light) {
    return mix(light * 12.92, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

void main() {
    vec3 normal = normalize(world_normal + 1e-12) * (gl_FrontFacing ? 1.0 : -1.0);
    vec3 to_eye = normalize(eye.xyz - world_position * eye.w);
    float shininess = clamp(surface_specular.w, 1.0, 2000.0);
    float grazing = pow(1.0 - clamp(dot(normal, to_eye), 0.0, 1.0), 4.0);

    vec3 light = surface_ambient.rgb * mix(GROUND, SKY, normal.y * 0.5 + 0.5);
    light += surface_specular.rgb * mix(GROUND, SKY, reflect(-to_eye, normal).y * 0.5 + 0.5) * (0.2 + 2.0 * grazing);
    light = light * lighting.y + surface_emission.rgb;

    for (int lamp = 0; lamp < int(lighting.x); lamp++) {
        vec3 offset = lamp_position[lamp].xyz - world_position * lamp_position[lamp].w;
        vec3 to_lamp = normalize(offset + 1e-12);
        float strength = max(dot(normal, to_lamp), 0.0);
        if (lamp_color[lamp].w > 0.0) {
            float left = max(1.0 - length(offset) / lamp_color[lamp].w, 0.0);
            strength *= left * left;
        }
        float cone = lamp_direction[lamp].w;
        if (cone > -1.5) {
            strength *= smoothstep(cone, mix(cone, 1.0, 0.3) + 1e-6, dot(-to_lamp, lamp_direction[lamp].xyz));
        }
        if (lamp == 0 && lighting.z > 0.0 && strength > 0.0) {
            strength *= unshadowed(normal, to_lamp);
        }
        float glint = pow(max(dot(normal, normalize(to_lamp + to_eye + 1e-12)), 1e-6), shininess) * (shininess + 8.0) / 8.0;
        light += (surface_color.rgb + surface_specular.rgb * glint) * lamp_color[lamp].rgb * strength;
    }

    float noise = (fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5) * 0.9 / 255.0;
    pixel = vec4(srgb(tone_mapped(max(light, 0.0))) + noise, surface_color.a);
}
