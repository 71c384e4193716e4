<mujoco model="humanoid">
  <compiler angle="radian"/>

  <option timestep="0.0166667" integrator="discrete" jacobian="dense" solver="PGS" iterations="10">
    <flag warmstart="disable" island="disable"/>
  </option>

  <worldbody>
    <body name="pelvis" pos="0 0 0.913821">
      <joint name="pelvis" type="free"/>
      <geom name="pelvis" size="0.0782032 0.0818123" pos="-0.00862221 0 -0.0150283" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="8.80683"/>
      <body name="left_hip" pos="-0.00862221 0.111234 -0.0150283">
        <joint name="left_hip" type="ball" stiffness="621.512" armature="0.02" damping="35.515"/>
        <geom name="left_hip" size="0.067158 0.145798" pos="0.000255102 0.000243836 -0.192809" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="7.86835"/>
        <body name="left_knee" pos="0.000510203 0.000487671 -0.385617">
          <joint name="left_knee" type="ball" stiffness="577.119" armature="0.02" damping="23.9726"/>
          <geom name="left_knee" size="0.0479936 0.184765" pos="1.93526e-05 5.25494e-05 -0.218361" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="2.69115"/>
          <body name="left_ankle" pos="3.87052e-05 0.000105099 -0.436721">
            <joint name="left_ankle" type="ball" stiffness="443.937" armature="0.02" damping="17.7575"/>
            <geom name="left_ankle" size="0.100311 0.0426376 0.0229362" pos="0.0449396 0 -0.0535178" type="box" contype="16" conaffinity="33" condim="1" mass="0.727169"/>
            <body name="left_foot" pos="0.14525 -9.41435e-05 -0.0511824">
              <joint name="left_foot" type="ball" stiffness="88.7875" armature="0.02" damping="4.43937"/>
              <geom name="left_foot" size="0.0126358 0.0329561" pos="0.0436956 0 -0.0126358" quat="0.707107 0.707107 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="0.124302"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="-0.00862221 -0.111234 -0.0150283">
        <joint name="right_hip" type="ball" stiffness="621.512" armature="0.02" damping="35.515"/>
        <geom name="right_hip" size="0.067158 0.145798" pos="0.000255102 -0.000243836 -0.192809" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="7.86835"/>
        <body name="right_knee" pos="0.000510203 -0.000487671 -0.385617">
          <joint name="right_knee" type="ball" stiffness="577.119" armature="0.02" damping="23.9726"/>
          <geom name="right_knee" size="0.0479936 0.184765" pos="1.93526e-05 -5.25494e-05 -0.218361" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="2.69115"/>
          <body name="right_ankle" pos="3.87052e-05 -0.000105099 -0.436721">
            <joint name="right_ankle" type="ball" stiffness="443.937" armature="0.02" damping="17.7575"/>
            <geom name="right_ankle" size="0.100311 0.0426376 0.0229362" pos="0.0449396 0 -0.0535178" type="box" contype="32" conaffinity="17" condim="1" mass="0.727169"/>
            <body name="right_foot" pos="0.14525 9.41435e-05 -0.0511824">
              <joint name="right_foot" type="ball" stiffness="88.7875" armature="0.02" damping="4.43937"/>
              <geom name="right_foot" size="0.0126358 0.0329561" pos="0.0436956 0 -0.0126358" quat="0.707107 0.707107 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="0.124302"/>
            </body>
          </body>
        </body>
      </body>
      <body name="spine1" pos="-0.0246384 0 0.150331">
        <joint name="spine1" type="ball" stiffness="887.875" armature="0.02" damping="62.1512"/>
        <geom name="spine1" size="0.0844246 0.0451903" pos="0.0553947 0 0.0348797" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="4.9721"/>
        <body name="spine2" pos="-0.00257854 0 0.0813952">
          <joint name="spine2" type="ball" stiffness="887.875" armature="0.02" damping="53.2725"/>
          <geom name="spine2" size="0.0971036 0.0486222" pos="0.0550364 0 0.0871359" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="6.21512"/>
          <body name="spine3" pos="-0.0090491 0 0.127859">
            <joint name="spine3" type="ball" stiffness="887.875" armature="0.02" damping="44.3937"/>
            <geom name="spine3" size="0.0832733 0.062972" pos="0.0424827 1.30689e-05 0.091722" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.78006"/>
            <body name="neck" pos="0.0376611 0 0.184341">
              <joint name="neck" type="ball" stiffness="177.575" armature="0.02" damping="10.6545"/>
              <geom name="neck" size="0.0495941 0.00960045" pos="0.0173937 0 0.0367798" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="0.76446"/>
              <body name="head" pos="0.0335685 0 0.0975415">
                <joint name="head" type="ball" stiffness="133.181" armature="0.02" damping="7.103"/>
                <geom name="head" size="0.0693429 0.026145" pos="0.0183708 0 0.034448" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="3.54262"/>
              </body>
            </body>
            <body name="left_collar" pos="0.0529725 0.0654266 0.117258">
              <joint name="left_collar" type="ball" stiffness="532.725" armature="0.02" damping="26.6362"/>
              <geom name="left_collar" size="0.0447814 0.0142643" pos="-0.00744423 0.0786458 -0.000309455" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.55378"/>
              <body name="left_shoulder" pos="-0.00474445 0.111283 -0.0297216">
                <joint name="left_shoulder" type="ball" stiffness="355.15" armature="0.02" damping="19.5332"/>
                <geom name="left_shoulder" size="0.0449892 0.0991057" pos="-1.94286e-05 0.130598 6.06931e-05" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.6843"/>
                <body name="left_elbow" pos="-3.88572e-05 0.261196 0.000121386">
                  <joint name="left_elbow" type="ball" stiffness="221.969" armature="0.02" damping="10.6545"/>
                  <geom name="left_elbow" size="0.0309383 0.0952227" pos="-0.000263969 0.116879 -1.58738e-06" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="1.00685"/>
                  <body name="left_wrist" pos="-0.000527938 0.233759 -3.17476e-06">
                    <joint name="left_wrist" type="ball" stiffness="71.03" armature="0.02" damping="3.5515"/>
                    <geom name="left_wrist" size="0.0346242 0.0111194" pos="0.0151391 0.0528021 -0.0228728" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.279681"/>
                    <body name="left_hand" pos="-4.36556e-05 0.105872 6.42475e-05">
                      <geom name="left_hand" size="0.0176402 0.0257193" pos="-0.0109672 0.0326032 -0.0186911" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.099442"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_collar" pos="0.0529725 -0.0654266 0.117258">
              <joint name="right_collar" type="ball" stiffness="532.725" armature="0.02" damping="26.6362"/>
              <geom name="right_collar" size="0.0447814 0.0142643" pos="-0.00744423 -0.0786458 -0.000309455" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.55378"/>
              <body name="right_shoulder" pos="-0.00474445 -0.111283 -0.0297216">
                <joint name="right_shoulder" type="ball" stiffness="355.15" armature="0.02" damping="19.5332"/>
                <geom name="right_shoulder" size="0.0449901 0.0990988" pos="-1.78861e-05 -0.130592 6.09668e-05" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.6843"/>
                <body name="right_elbow" pos="-3.57722e-05 -0.261184 0.000121934">
                  <joint name="right_elbow" type="ball" stiffness="221.969" armature="0.02" damping="10.6545"/>
                  <geom name="right_elbow" size="0.0309349 0.0952096" pos="-0.00026537 -0.116864 -1.89803e-06" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="1.00685"/>
                  <body name="right_wrist" pos="-0.000530741 -0.233728 -3.79606e-06">
                    <joint name="right_wrist" type="ball" stiffness="71.03" armature="0.02" damping="3.5515"/>
                    <geom name="right_wrist" size="0.0346242 0.0111194" pos="0.0151391 -0.0528021 -0.0228728" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.279681"/>
                    <body name="right_hand" pos="-4.36556e-05 -0.105872 6.42475e-05">
                      <geom name="right_hand" size="0.0176402 0.0257193" pos="-0.0109672 -0.0326032 -0.0186911" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.099442"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
