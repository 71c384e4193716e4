<mujoco model="humanoid">
  <compiler angle="radian"/>

  <option timestep="0.0166667" integrator="discrete" solver="PGS" iterations="10">
    <flag warmstart="disable"/>
  </option>

  <worldbody>
    <body name="pelvis" pos="0 0 0.928677">
      <joint name="pelvis" type="free"/>
      <geom name="pelvis" size="0.0786516 0.082695" pos="-0.00872813 0 -0.0151419" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="9.08942"/>
      <body name="left_hip" pos="-0.00872813 0.112308 -0.0151419">
        <joint name="left_hip" type="ball" stiffness="641.455" armature="0.02" damping="36.6546"/>
        <geom name="left_hip" size="0.0677061 0.150199" pos="0 0 -0.197593" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="8.12082"/>
        <body name="left_knee" pos="0 0 -0.395186">
          <joint name="left_knee" type="ball" stiffness="595.637" armature="0.02" damping="24.7418"/>
          <geom name="left_knee" size="0.0484313 0.186705" pos="0 0 -0.220607" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="2.7775"/>
          <body name="left_ankle" pos="0 0 -0.441214">
            <joint name="left_ankle" type="ball" stiffness="458.182" armature="0.02" damping="18.3273"/>
            <geom name="left_ankle" size="0.101552 0.043082 0.0231404" pos="0.0453872 0 -0.0539944" type="box" contype="16" conaffinity="33" condim="1" mass="0.750502"/>
            <body name="left_foot" pos="0.146939 0 -0.0516605">
              <joint name="left_foot" type="ball" stiffness="91.6364" armature="0.02" damping="4.58182"/>
              <geom name="left_foot" size="0.0127372 0.0333101" pos="0.0442654 0 -0.0127372" quat="0.707107 0.707107 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="0.128291"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="-0.00872813 -0.112308 -0.0151419">
        <joint name="right_hip" type="ball" stiffness="641.455" armature="0.02" damping="36.6546"/>
        <geom name="right_hip" size="0.0677061 0.150199" pos="0 0 -0.197593" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="8.12082"/>
        <body name="right_knee" pos="0 0 -0.395186">
          <joint name="right_knee" type="ball" stiffness="595.637" armature="0.02" damping="24.7418"/>
          <geom name="right_knee" size="0.0484313 0.186705" pos="0 0 -0.220607" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="2.7775"/>
          <body name="right_ankle" pos="0 0 -0.441214">
            <joint name="right_ankle" type="ball" stiffness="458.182" armature="0.02" damping="18.3273"/>
            <geom name="right_ankle" size="0.101552 0.043082 0.0231404" pos="0.0453872 0 -0.0539944" type="box" contype="32" conaffinity="17" condim="1" mass="0.750502"/>
            <body name="right_foot" pos="0.146939 0 -0.0516605">
              <joint name="right_foot" type="ball" stiffness="91.6364" armature="0.02" damping="4.58182"/>
              <geom name="right_foot" size="0.0127372 0.0333101" pos="0.0442654 0 -0.0127372" quat="0.707107 0.707107 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="0.128291"/>
            </body>
          </body>
        </body>
      </body>
      <body name="spine1" pos="-0.0247447 0 0.15194">
        <joint name="spine1" type="ball" stiffness="916.364" armature="0.02" damping="64.1455"/>
        <geom name="spine1" size="0.0853234 0.0456357" pos="0.0557931 0 0.0355721" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.13164"/>
        <body name="spine2" pos="-0.0029516 0 0.0820015">
          <joint name="spine2" type="ball" stiffness="916.364" armature="0.02" damping="54.9819"/>
          <geom name="spine2" size="0.098001 0.0491708" pos="0.0556075 0 0.0888156" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="6.41455"/>
          <body name="spine3" pos="-0.00956094 0 0.129854">
            <joint name="spine3" type="ball" stiffness="916.364" armature="0.02" damping="45.8182"/>
            <geom name="spine3" size="0.0841927 0.063412" pos="0.0435771 1.32577e-05 0.0928726" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.96553"/>
            <body name="neck" pos="0.0387624 0 0.186625">
              <joint name="neck" type="ball" stiffness="183.273" armature="0.02" damping="10.9964"/>
              <geom name="neck" size="0.0500855 0.00967832" pos="0.0174819 0 0.0368118" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="0.78899"/>
              <body name="head" pos="0.0335384 0 0.0982935">
                <joint name="head" type="ball" stiffness="137.455" armature="0.02" damping="7.33091"/>
                <geom name="head" size="0.069936 0.0263877" pos="0.0188074 0 0.0344929" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="3.65629"/>
              </body>
            </body>
            <body name="left_collar" pos="0.054352 0.0661383 0.119024">
              <joint name="left_collar" type="ball" stiffness="549.819" armature="0.02" damping="27.4909"/>
              <geom name="left_collar" size="0.0451841 0.0144425" pos="-0.00774025 0.0793671 -0.000515032" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.60364"/>
              <body name="left_shoulder" pos="-0.00515554 0.112294 -0.0300985">
                <joint name="left_shoulder" type="ball" stiffness="366.546" armature="0.02" damping="20.16"/>
                <geom name="left_shoulder" size="0.0455126 0.10062" pos="0 0.132479 0" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.73834"/>
                <body name="left_elbow" pos="0 0.264958 0">
                  <joint name="left_elbow" type="ball" stiffness="229.091" armature="0.02" damping="10.9964"/>
                  <geom name="left_elbow" size="0.0311873 0.0968463" pos="0 0.118677 0" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="1.03916"/>
                  <body name="left_wrist" pos="0 0.237355 0">
                    <joint name="left_wrist" type="ball" stiffness="73.3091" armature="0.02" damping="3.66546"/>
                    <geom name="left_wrist" size="0.0349535 0.0112498" pos="0.0153349 0.0533552 -0.0230913" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.288655"/>
                    <body name="left_hand" pos="0 0.106952 0">
                      <geom name="left_hand" size="0.0178055 0.0259863" pos="-0.0110533 0.0329562 -0.0187845" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.102633"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_collar" pos="0.054352 -0.0661383 0.119024">
              <joint name="right_collar" type="ball" stiffness="549.819" armature="0.02" damping="27.4909"/>
              <geom name="right_collar" size="0.0451841 0.0144425" pos="-0.00774025 -0.0793671 -0.000515032" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.60364"/>
              <body name="right_shoulder" pos="-0.00515554 -0.112294 -0.0300985">
                <joint name="right_shoulder" type="ball" stiffness="366.546" armature="0.02" damping="20.16"/>
                <geom name="right_shoulder" size="0.0455136 0.100614" pos="0 -0.132473 0" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.73834"/>
                <body name="right_elbow" pos="0 -0.264946 0">
                  <joint name="right_elbow" type="ball" stiffness="229.091" armature="0.02" damping="10.9964"/>
                  <geom name="right_elbow" size="0.0311838 0.0968338" pos="0 -0.118662 0" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="1.03916"/>
                  <body name="right_wrist" pos="0 -0.237325 0">
                    <joint name="right_wrist" type="ball" stiffness="73.3091" armature="0.02" damping="3.66546"/>
                    <geom name="right_wrist" size="0.0349535 0.0112498" pos="0.0153349 -0.0533552 -0.0230913" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.288655"/>
                    <body name="right_hand" pos="0 -0.106952 0">
                      <geom name="right_hand" size="0.0178055 0.0259863" pos="-0.0110533 -0.0329562 -0.0187845" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.102633"/>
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
