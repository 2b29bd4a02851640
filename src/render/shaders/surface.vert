#version 330
uniform mat4 to_clip;
in vec3 position, normal;
in vec4 row_x, row_y, row_z, color, ambient, specular, emission;
out vec3 world_position, world_normal;
flat out vec4 surface_color, surface_ambient, surface_specular, surface_emission;

void main() {
    vec4 point = vec4(position, 1.0);
    world_position = vec3(dot(row_x, point), dot(row_y, point), dot(row_z, point));

    // Cofactors turn normals rightly under any scale, even 0, and flip with the winding in a mirror.
    vec3 x = row_x.xyz, y = row_y.xyz, z = row_z.xyz;
    vec3 turned = vec3(dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal));
    world_normal = turned / max(max(abs(turned.x), abs(turned.y)), max(abs(turned.z), 1e-30));

    surface_color = color;
    surface_ambient = ambient;
    surface_specular = specular;
    surface_emission = emission;
    gl_Position = to_clip * vec4(world_position, 1.0);
}
