<!-- A drawing show as Virtual Choreographer's authors wrote them. A pen paints into two float textures that swap,
     and the ink spreads and fades. Draw with the mouse, or send:
       /pen X Y   where the pen is, from 0 to 1 with y up      /down 1   puts it down, and 0 lifts it
       /ink R G B   its colour                                 /decay D   the share of ink that a frame takes away -->
<scene dialect="vc" title="Drawing">
  <set id="w" value="960"/>
  <set id="h" value="540"/>
  <node id="config"><environment><windows><window width="{#w}" height="{#h}"/></windows></environment></node>
  <user>
    <view_volume type="ortho" x_min="0" x_max="{#w}" y_min="0" y_max="{#h}" near="-1" far="1"/>
    <navigation navigation_step="0" rotation_amplitude_yaw="0" rotation_amplitude_pitch="0"/>
  </user>

  <node id="pen">
    <table id="tip" type="float" size="2"/>
    <table id="last" type="float" size="2"/>
    <table id="ink" type="float" size="3" value="(1, 0.35, 0.08)"/>
    <scalar id="down" type="float" value="0"/>
    <scalar id="touches" type="float" value="0"/>
    <scalar id="touched" type="float" value="0"/>
    <scalar id="decay" type="float" value="0.004"/>
    <script>
      <command>
        <trigger type="message_event" value="/pen f f"/>
        <action><set_node_table_value id="tip" value="(({$1} * {#w}), ({$2} * {#h}))"/></action>
      </command>
      <command><trigger type="message_event" value="/down f"/><action><set_node_scalar_value id="down" value="({$1})"/></action></command>
      <command><trigger type="message_event" value="/decay f"/><action><set_node_scalar_value id="decay" value="({$1})"/></action></command>
      <command>
        <trigger type="message_event" value="/ink f f f"/>
        <action><set_node_table_value id="ink" value="(({$1}), ({$2}), ({$3}))"/></action>
      </command>
    </script>
    <!-- This runs before either sheet is painted. What it displays counts from the next frame. -->
    <renderingScript>
      <command>
        <action><set_node_scalar_value id="touches" value="({$pen:down})"/></action>
        <ifAction value1="({$config:mouse_button})" bool_operator="&gt;" value2="0">
          <action>
            <set_node_table_value id="tip" value="(({$config:mouse_x}), ({#h} - {$config:mouse_y}))"/>
            <set_node_scalar_value id="touches" value="1"/>
          </action>
        </ifAction>
        <ifAction value1="({$pen:touched})" value2="0"><action><set_node_table_value id="last" value="({@pen:tip})"/></action></ifAction>
        <action>
          <set_material_attribute_value>
            <shader_source glsl_fs_4fv_stroke="({@pen:last}, {@pen:tip})" glsl_fs_3fv_ink="({@pen:ink} * {$pen:touches})"
                           glsl_fs_decay="({$pen:decay})"/>
          </set_material_attribute_value>
          <target type="multiple_nodes" value="#paint_*"/>
        </action>
        <action>
          <set_node_table_value id="last" value="({@pen:tip})"/>
          <set_node_scalar_value id="touched" value="({$pen:touches})"/>
        </action>
        <action><set_node_attribute_value displayed="({$config:current_frame} % 2)"/><target value="#turn_0"/></action>
        <action><set_node_attribute_value displayed="(1 - {$config:current_frame} % 2)"/><target value="#turn_1"/></action>
      </command>
    </renderingScript>
  </node>

  <node id="sheets">
    <scalar id="sheet_0" type="texture" texture_format="float_tex_format" rectangle="true"/>
    <scalar id="sheet_1" type="texture" texture_format="float_tex_format" rectangle="true"/>
  </node>

  <!-- Turn 1 is displayed in odd frames, and turn 0 in even ones. Each paints its sheet from the other, and shows it. -->
  <repeat id="n" begin="0" end="1">
    <node id="turn_{#n}" displayed="({#n})">
      <FBO_storage href="#sheets"><color color_id="sheet_{#n}"/></FBO_storage>
      <node id="paint_{#n}" depth_test="false">
        <quad x2="{#w}" x3="{#w}" y3="{#h}" y4="{#h}">
          <texture type="variable_texture" href="#sheets" value="sheet_(1 - {#n})" tile_s="{#w}" tile_t="{#h}"/>
          <shader>
            <vertexShader href="drawing.vert"/>
            <fragmentShader href="drawing_paint.frag"/>
            <shader_source glsl_fs_4fv_stroke="(0, 0, 0, 0)" glsl_fs_3fv_ink="(0, 0, 0)" glsl_fs_decay="0"/>
          </shader>
        </quad>
      </node>
      <FB_display/>
      <node id="show_{#n}" depth_test="false">
        <quad x2="{#w}" x3="{#w}" y3="{#h}" y4="{#h}">
          <texture type="variable_texture" href="#sheets" value="sheet_{#n}" tile_s="{#w}" tile_t="{#h}"/>
          <shader><vertexShader href="drawing.vert"/><fragmentShader href="drawing_show.frag"/></shader>
        </quad>
      </node>
    </node>
  </repeat>
</scene>
