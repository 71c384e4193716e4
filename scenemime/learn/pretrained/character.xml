<mujoco model="humanoid">
  <compiler angle="radian"/>

  <option timestep="0.0166667" integrator="discrete" solver="PGS" iterations="10">
    <flag warmstart="disable"/>
  </option>

  <worldbody>
    <body name="pelvis" pos="0 0 0.963709">
      <joint name="pelvis" type="free"/>
      <geom name="pelvis" size="0.0771958 0.0803219" pos="-0.00893615 0 -0.0074591" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="10.0396"/>
      <body name="left_hip" pos="-0.00893615 0.112837 -0.0074591">
        <joint name="left_hip" type="ball" stiffness="708.512" armature="0.02" damping="40.4864"/>
        <geom name="left_hip" size="0.0685261 0.169562" pos="-0.000151071 0.00105578 -0.21753" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="8.96976"/>
        <body name="left_knee" pos="-0.000302141 0.00211155 -0.43506">
          <joint name="left_knee" type="ball" stiffness="657.904" armature="0.02" damping="27.3283"/>
          <geom name="left_knee" size="0.0498021 0.186238" pos="0.00295929 0.00290375 -0.2211" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="3.06786"/>
          <body name="left_ankle" pos="0.00591858 0.0058075 -0.4422">
            <joint name="left_ankle" type="ball" stiffness="506.08" armature="0.02" damping="20.2432"/>
            <geom name="left_ankle" size="0.106536 0.0440975 0.0236973" pos="0.045322 0 -0.0552936" type="box" contype="16" conaffinity="33" condim="1" mass="0.828959"/>
            <body name="left_foot" pos="0.151858 0.00189747 -0.0526542">
              <joint name="left_foot" type="ball" stiffness="101.216" armature="0.02" damping="5.0608"/>
              <geom name="left_foot" size="0.0131683 0.0340277" pos="0.0444086 0 -0.0131683" quat="0.707107 0.707107 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="0.141702"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="-0.00893615 -0.112837 -0.0074591">
        <joint name="right_hip" type="ball" stiffness="708.512" armature="0.02" damping="40.4864"/>
        <geom name="right_hip" size="0.0685261 0.169562" pos="-0.000151071 -0.00105578 -0.21753" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="8.96976"/>
        <body name="right_knee" pos="-0.000302141 -0.00211155 -0.43506">
          <joint name="right_knee" type="ball" stiffness="657.904" armature="0.02" damping="27.3283"/>
          <geom name="right_knee" size="0.0498021 0.186238" pos="0.00295929 -0.00290375 -0.2211" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="3.06786"/>
          <body name="right_ankle" pos="0.00591858 -0.0058075 -0.4422">
            <joint name="right_ankle" type="ball" stiffness="506.08" armature="0.02" damping="20.2432"/>
            <geom name="right_ankle" size="0.106536 0.0440975 0.0236973" pos="0.045322 0 -0.0552936" type="box" contype="32" conaffinity="17" condim="1" mass="0.828959"/>
            <body name="right_foot" pos="0.151858 -0.00189747 -0.0526542">
              <joint name="right_foot" type="ball" stiffness="101.216" armature="0.02" damping="5.0608"/>
              <geom name="right_foot" size="0.0131683 0.0340277" pos="0.0444086 0 -0.0131683" quat="0.707107 0.707107 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="0.141702"/>
            </body>
          </body>
        </body>
      </body>
      <body name="spine1" pos="-0.0232132 0 0.157917">
        <joint name="spine1" type="ball" stiffness="1012.16" armature="0.02" damping="70.8512"/>
        <geom name="spine1" size="0.0848878 0.0474568" pos="0.0587337 0 0.036323" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.6681"/>
        <body name="spine2" pos="-0.00061773 0 0.0814702">
          <joint name="spine2" type="ball" stiffness="1012.16" armature="0.02" damping="60.7296"/>
          <geom name="spine2" size="0.0992238 0.0572467" pos="0.056432 0 0.0979493" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="7.08512"/>
          <body name="spine3" pos="-0.0149264 0 0.138237">
            <joint name="spine3" type="ball" stiffness="1012.16" armature="0.02" damping="50.608"/>
            <geom name="spine3" size="0.0880253 0.0707398" pos="0.0485899 1.57348e-05 0.0932524" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="6.58916"/>
            <body name="neck" pos="0.0407473 0 0.19933">
              <joint name="neck" type="ball" stiffness="202.432" armature="0.02" damping="12.1459"/>
              <geom name="neck" size="0.0527122 0.00889369" pos="0.0165368 0 0.037804" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="0.87147"/>
              <body name="head" pos="0.036908 0 0.105092">
                <joint name="head" type="ball" stiffness="151.824" armature="0.02" damping="8.09728"/>
                <geom name="head" size="0.0724236 0.0261604" pos="0.0181479 0 0.0334916" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="4.03852"/>
              </body>
            </body>
            <body name="left_collar" pos="0.0572504 0.0674784 0.129862">
              <joint name="left_collar" type="ball" stiffness="607.296" armature="0.02" damping="30.3648"/>
              <geom name="left_collar" size="0.04636 0.0188715" pos="-0.00877541 0.0877155 -0.00128227" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.77128"/>
              <body name="left_shoulder" pos="-0.00474181 0.125058 -0.03246">
                <joint name="left_shoulder" type="ball" stiffness="404.864" armature="0.02" damping="22.2675"/>
                <geom name="left_shoulder" size="0.0506566 0.102646" pos="-0.00329114 0.138106 -0.00196176" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.92007"/>
                <body name="left_elbow" pos="-0.00658229 0.276211 -0.00392351">
                  <joint name="left_elbow" type="ball" stiffness="253.04" armature="0.02" damping="12.1459"/>
                  <geom name="left_elbow" size="0.0340872 0.0984993" pos="-5.74143e-05 0.12236 0.000405202" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="1.14779"/>
                  <body name="left_wrist" pos="-0.000114829 0.244721 0.000810403">
                    <joint name="left_wrist" type="ball" stiffness="80.9728" armature="0.02" damping="4.04864"/>
                    <geom name="left_wrist" size="0.0373487 0.011994" pos="0.0164342 0.0571547 -0.0247375" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.31883"/>
                    <body name="left_hand" pos="7.6524e-07 0.114423 -0.00026436">
                      <geom name="left_hand" size="0.0190048 0.0278257" pos="-0.0117488 0.035289 -0.0198097" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.113362"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_collar" pos="0.0572504 -0.0674784 0.129862">
              <joint name="right_collar" type="ball" stiffness="607.296" armature="0.02" damping="30.3648"/>
              <geom name="right_collar" size="0.0463543 0.0188771" pos="-0.00877541 -0.0877155 -0.00127565" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.77128"/>
              <body name="right_shoulder" pos="-0.00474181 -0.125058 -0.03246">
                <joint name="right_shoulder" type="ball" stiffness="404.864" armature="0.02" damping="22.2675"/>
                <geom name="right_shoulder" size="0.0506577 0.102634" pos="-0.00327215 -0.138095 -0.00195879" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.92007"/>
                <body name="right_elbow" pos="-0.00654429 -0.276189 -0.00391758">
                  <joint name="right_elbow" type="ball" stiffness="253.04" armature="0.02" damping="12.1459"/>
                  <geom name="right_elbow" size="0.0340861 0.0984751" pos="-7.44391e-05 -0.122335 0.000401792" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="1.14779"/>
                  <body name="right_wrist" pos="-0.000148878 -0.244671 0.000803584">
                    <joint name="right_wrist" type="ball" stiffness="80.9728" armature="0.02" damping="4.04864"/>
                    <geom name="right_wrist" size="0.0373487 0.011994" pos="0.0164342 -0.0571547 -0.0247375" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.31883"/>
                    <body name="right_hand" pos="7.6524e-07 -0.114423 -0.00026436">
                      <geom name="right_hand" size="0.0190048 0.0278257" pos="-0.0117488 -0.035289 -0.0198097" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.113362"/>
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
