// Lights and shadows, and the shading of a surface by glTF's metallic-roughness model.

uniform sampler2DArray sun_depths;
uniform sampler2DArrayShadow sun_shadow, lamp_shadows;

const vec3 SKY = vec3(0.92, 0.98, 1.12);
const vec3 EARTH = vec3(0.42, 0.38, 0.36);
// The tangent of the sun's radius, which is how fast a shadow blurs with the distance from its cause.
const float SUN_RADIUS = 0.035;
const float WIDEST_BLUR_TEXELS = 18.0;
// Turns by the golden angle, so that any number of taps spread evenly over a disc.
const mat2 NEXT_TAP = mat2(-0.7373689, 0.6754903, -0.6754903, -0.7373689);

vec2 first_tap() {
    float angle = noise() * 6.2831853;
    return vec2(cos(angle), sin(angle));
}

float sunlit(vec3 point, vec3 normal) {
    // A normal offset keeps the surface from shadowing itself.
    vec3 lifted = point + (normal * 2.0 + lamps[0].position.xyz * 1.5) * sun_scale.x;
    vec3 at = (to_sun_map * vec4(lifted, 1.0)).xyz * 0.5 + 0.5;
    float edge = smoothstep(0.47, 0.49, max(abs(at.x - 0.5), abs(at.y - 0.5)));
    if (edge >= 1.0) return 1.0;
    // Each tap is compared with the surface's own plane there, and not with this point.
    vec3 facing = mat3(to_sun_map) * normal * vec3(sun_scale.xx * float(textureSize(sun_depths, 0).x), sun_scale.y);
    vec2 slope = clamp(facing.xy / max(-facing.z, 1e-3), -4.0, 4.0) * sun_scale.x / sun_scale.y;
    float texel = 1.0 / float(textureSize(sun_depths, 0).x), margin = length(slope);

    vec2 way = first_tap(), gaps = vec2(0.0);
    for (int tap = 0; tap < 8; tap++) {
        vec2 offset = way * sqrt(float(tap) / 7.0) * WIDEST_BLUR_TEXELS;
        float depth = textureLod(sun_depths, vec3(at.xy + offset * texel, 0.0), 0.0).r;
        float gap = at.z + dot(offset, slope) - margin - depth;
        gaps += vec2(gap, 1.0) * float(gap > 0.0 && depth < 1.0);
        way = NEXT_TAP * way;
    }
    if (gaps.y == 0.0) return 1.0;

    float blur = clamp(gaps.x / gaps.y * sun_scale.y * SUN_RADIUS / sun_scale.x, 1.5, WIDEST_BLUR_TEXELS), lit = 0.0;
    for (int tap = 0; tap < 16; tap++) {
        vec2 offset = way * sqrt((float(tap) + 0.5) / 16.0) * blur;
        lit += texture(sun_shadow, vec4(at.xy + offset * texel, 0.0, min(at.z + dot(offset, slope) - margin, 1.0)));
        way = NEXT_TAP * way;
    }
    return mix(lit / 16.0, 1.0, edge);
}

float lamplit(Lamp lamp, vec3 point, vec3 normal) {
    const float BLUR_TEXELS = 3.0;
    float texel = 1.0 / float(textureSize(lamp_shadows, 0).x), layer = lamp.shadow.x, far = lamp.shadow.y;
    vec3 offset = point - lamp.position.xyz, forward = lamp.direction.xyz;
    offset += normal * length(offset) * lamp.shadow.z * texel * 2.0 * (BLUR_TEXELS + 1.5);
    if (lamp.shadow.w > 0.0) {
        vec3 size = abs(offset);
        vec3 axis = size.x >= max(size.y, size.z) ? vec3(1, 0, 0) : size.y >= size.z ? vec3(0, 1, 0) : vec3(0, 0, 1);
        forward = axis * sign(offset);
        layer += dot(axis, vec3(0.0, 2.0, 4.0)) + float(dot(axis, offset) < 0.0);
    }
    vec3 right = normalize(cross(forward, abs(forward.y) < 0.9 ? vec3(0, 1, 0) : vec3(0, 0, 1)));
    float ahead = max(dot(offset, forward), 1e-20), near = far / 1000.0;
    vec2 at = vec2(dot(offset, right), dot(offset, cross(right, forward))) / (ahead * lamp.shadow.z) * 0.5 + 0.5;
    float depth = min(far * (1.0 - near / (ahead * 0.998)) / (far - near), 1.0), lit = 0.0;
    vec2 way = first_tap();
    for (int tap = 0; tap < 10; tap++) {
        lit += texture(lamp_shadows, vec4(at + way * sqrt((float(tap) + 0.5) / 10.0) * BLUR_TEXELS * texel, layer, depth));
        way = NEXT_TAP * way;
    }
    return lit / 10.0;
}

// The unshadowed light that a lamp sends to a point, and the direction to the lamp.
vec3 shining(Lamp lamp, vec3 point, out vec3 to_lamp) {
    vec3 offset = lamp.position.xyz - point * lamp.position.w;
    to_lamp = normalize(offset + 1e-12);
    float spent = lamp.color.w > 0.0 ? min(length(offset) / lamp.color.w, 1.0) : 0.0;
    float nearness = min(lamp.falloff.x / max(length(offset), 1e-12), 100.0);
    // An inverse-square light is dim at its range already, so it fades out only there.
    float left = lamp.falloff.x > 0.0 ? nearness * (1.0 - spent * spent * spent * spent) : 1.0 - spent;
    float cone = lamp.direction.w;
    float beam = cone > -1.5 ? smoothstep(cone, mix(cone, 1.0, 0.3) + 1e-6, dot(-to_lamp, lamp.direction.xyz)) : 1.0;
    return lamp.color.rgb * left * left * beam;
}

float unshadowed(int lamp, vec3 point, vec3 normal) {
#ifdef HAS_SunShadow
    if (lamp == 0) return sunlit(point, normal);
#endif
#ifdef HAS_LampShadows
    if (lamps[lamp].shadow.y > 0.0) return lamplit(lamps[lamp], point, normal);
#endif
    return 1.0;
}

// The environment that surfaces reflect: a studio with a dark floor, a bright horizon and two soft lights.
vec3 surroundings(vec3 direction, float roughness) {
    float blur = 0.02 + roughness * roughness * 1.2;
    vec3 above = mix(vec3(1.75, 1.68, 1.6), SKY * 0.8, smoothstep(0.0, 0.6 + blur, direction.y));
    vec3 below = EARTH * mix(0.45, 1.1, smoothstep(0.0, 0.8 + blur, -direction.y));
    vec2 nearness = vec2(dot(direction, vec3(-0.62, 0.55, 0.56)), dot(direction, vec3(0.87, 0.42, 0.26)));
    vec2 panels = smoothstep(vec2(0.92, 0.96) - blur, vec2(0.93, 0.965) + blur * 0.3, nearness) / (1.0 + blur * 5.0);
    return mix(below, above, smoothstep(-blur, blur, direction.y)) + dot(panels, vec2(5.0, 3.0));
}

struct Surface {
    vec3 point, normal;
    vec3 color, ambient;
    vec3 specular; // The reflectance at normal incidence, for a non-metal.
    float metallic, roughness, openness;
};

// `flat_normal` is the geometric normal, before any normal map.
vec3 lit(Surface surface, vec3 flat_normal) {
    vec3 normal = surface.normal, to_eye = normalize(frame_eye.xyz - surface.point * frame_eye.w);
    vec3 mirrored = mix(surface.specular, surface.color, surface.metallic);
    float grazing = clamp(50.0 * max(mirrored.r, max(mirrored.g, mirrored.b)), 0.0, 1.0);
    float roughness = max(surface.roughness, 0.06), spread = roughness * roughness;
    float facing = clamp(dot(normal, to_eye), 1e-3, 1.0);

    vec3 sheen = mix(mirrored, max(mirrored, grazing * (1.0 - roughness)), pow(1.0 - facing, 5.0));
    vec3 light = surface.ambient * (1.0 - surface.metallic) * mix(EARTH, SKY, normal.y * 0.5 + 0.5);
    light += sheen * surroundings(reflect(-to_eye, normal), roughness) * mix(0.5, 1.8, surface.metallic);
    light *= lighting.y * surface.openness;

    for (int lamp = 0; lamp < int(lighting.x); lamp++) {
        vec3 to_lamp, coming = shining(lamps[lamp], surface.point, to_lamp);
        float incidence = dot(normal, to_lamp);
        if (incidence <= 0.0 || coming == vec3(0.0)) continue;
        // GGX with Smith's masking and Schlick's Fresnel term. A lamp's colour already holds the factor of pi.
        vec3 halfway = normalize(to_lamp + to_eye + 1e-12);
        float aligned = max(dot(normal, halfway), 0.0);
        float peak = spread / (aligned * aligned * (spread * spread - 1.0) + 1.0);
        float unmasked = 0.5 / mix(2.0 * incidence * facing, incidence + facing, spread);
        vec3 fresnel = mix(mirrored, vec3(grazing), pow(1.0 - clamp(dot(halfway, to_eye), 0.0, 1.0), 5.0));
        vec3 sent = surface.color * (1.0 - surface.metallic) + fresnel * min(peak * peak * unmasked, 400.0);
        light += sent * coming * incidence * unshadowed(lamp, surface.point, flat_normal);
    }
    return light;
}
