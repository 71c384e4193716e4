<mujoco model="humanoid">
  <compiler angle="radian"/>

  <option timestep="0.0166667" integrator="discrete" jacobian="dense" solver="PGS" iterations="10">
    <flag warmstart="disable" island="disable"/>
  </option>

  <worldbody>
    <body name="pelvis" pos="0 0 0.911701">
      <joint name="pelvis" type="free"/>
      <geom name="pelvis" size="0.0760441 0.0834597" pos="-0.00892659 0 -0.0143954" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="8.90998"/>
      <body name="left_hip" pos="-0.00892659 0.113358 -0.0143954">
        <joint name="left_hip" type="ball" stiffness="628.792" armature="0.02" damping="35.931"/>
        <geom name="left_hip" size="0.0665146 0.142372" pos="0.00100669 -4.81353e-05 -0.188933" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="7.96051"/>
        <body name="left_knee" pos="0.00201338 -9.62705e-05 -0.377865">
          <joint name="left_knee" type="ball" stiffness="583.878" armature="0.02" damping="24.2534"/>
          <geom name="left_knee" size="0.0486271 0.187895" pos="0.00129399 -0.00122133 -0.221934" quat="0 1 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="2.72267"/>
          <body name="left_ankle" pos="0.00258798 -0.00244267 -0.443868">
            <joint name="left_ankle" type="ball" stiffness="449.137" armature="0.02" damping="17.9655"/>
            <geom name="left_ankle" size="0.102131 0.0428078 0.0226715" pos="0.045082 0 -0.0529003" type="box" contype="16" conaffinity="33" condim="1" mass="0.735687"/>
            <body name="left_foot" pos="0.147213 0.00140225 -0.049642">
              <joint name="left_foot" type="ball" stiffness="89.8274" armature="0.02" damping="4.49137"/>
              <geom name="left_foot" size="0.0129649 0.0331842" pos="0.044171 0 -0.0129649" quat="0.707107 0.707107 0 0" type="capsule" contype="16" conaffinity="33" condim="1" mass="0.125758"/>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip" pos="-0.00892659 -0.113358 -0.0143954">
        <joint name="right_hip" type="ball" stiffness="628.792" armature="0.02" damping="35.931"/>
        <geom name="right_hip" size="0.0665146 0.142372" pos="0.00100669 4.81353e-05 -0.188933" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="7.96051"/>
        <body name="right_knee" pos="0.00201338 9.62705e-05 -0.377865">
          <joint name="right_knee" type="ball" stiffness="583.878" armature="0.02" damping="24.2534"/>
          <geom name="right_knee" size="0.0486271 0.187895" pos="0.00129399 0.00122133 -0.221934" quat="0 1 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="2.72267"/>
          <body name="right_ankle" pos="0.00258798 0.00244267 -0.443868">
            <joint name="right_ankle" type="ball" stiffness="449.137" armature="0.02" damping="17.9655"/>
            <geom name="right_ankle" size="0.102131 0.0428078 0.0226715" pos="0.045082 0 -0.0529003" type="box" contype="32" conaffinity="17" condim="1" mass="0.735687"/>
            <body name="right_foot" pos="0.147213 -0.00140225 -0.049642">
              <joint name="right_foot" type="ball" stiffness="89.8274" armature="0.02" damping="4.49137"/>
              <geom name="right_foot" size="0.0129649 0.0331842" pos="0.044171 0 -0.0129649" quat="0.707107 0.707107 0 0" type="capsule" contype="32" conaffinity="17" condim="1" mass="0.125758"/>
            </body>
          </body>
        </body>
      </body>
      <body name="spine1" pos="-0.0238876 0 0.152784">
        <joint name="spine1" type="ball" stiffness="898.274" armature="0.02" damping="62.8792"/>
        <geom name="spine1" size="0.084995 0.046636" pos="0.0554804 0 0.0291932" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.03034"/>
        <body name="spine2" pos="-0.00613846 0 0.0763065">
          <joint name="spine2" type="ball" stiffness="898.274" armature="0.02" damping="53.8964"/>
          <geom name="spine2" size="0.0984783 0.0499008" pos="0.0564462 0 0.0871557" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="6.28792"/>
          <body name="spine3" pos="-0.0123134 0 0.126584">
            <joint name="spine3" type="ball" stiffness="898.274" armature="0.02" damping="44.9137"/>
            <geom name="spine3" size="0.0863776 0.0627843" pos="0.048462 3.6397e-05 0.0929932" quat="0.707107 0.707107 0 0" type="capsule" contype="2" condim="1" mass="5.84776"/>
            <body name="neck" pos="0.0428792 0 0.189559">
              <joint name="neck" type="ball" stiffness="179.655" armature="0.02" damping="10.7793"/>
              <geom name="neck" size="0.0503166 0.00984853" pos="0.0171564 0 0.0345385" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="0.773414"/>
              <body name="head" pos="0.0339507 0 0.0975783">
                <joint name="head" type="ball" stiffness="134.741" armature="0.02" damping="7.18619"/>
                <geom name="head" size="0.0698806 0.0264412" pos="0.0184717 0 0.033203" quat="0 1 0 0" type="capsule" contype="2" condim="1" mass="3.58411"/>
              </body>
            </body>
            <body name="left_collar" pos="0.0584886 0.066257 0.123075">
              <joint name="left_collar" type="ball" stiffness="538.964" armature="0.02" damping="26.9482"/>
              <geom name="left_collar" size="0.0454223 0.0158562" pos="-0.00808151 0.0811595 -0.00190047" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.57198"/>
              <body name="left_shoulder" pos="-0.00636442 0.113531 -0.0320085">
                <joint name="left_shoulder" type="ball" stiffness="359.31" armature="0.02" damping="19.762"/>
                <geom name="left_shoulder" size="0.0474033 0.0918469" pos="-0.000709222 0.125029 -0.000773316" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.70403"/>
                <body name="left_elbow" pos="-0.00141844 0.250058 -0.00154663">
                  <joint name="left_elbow" type="ball" stiffness="224.569" armature="0.02" damping="10.7793"/>
                  <geom name="left_elbow" size="0.0317677 0.0952602" pos="0.000222917 0.117498 0.000187516" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="1.01864"/>
                  <body name="left_wrist" pos="0.000445833 0.234995 0.000375031">
                    <joint name="left_wrist" type="ball" stiffness="71.8619" armature="0.02" damping="3.5931"/>
                    <geom name="left_wrist" size="0.034981 0.0111113" pos="0.015332 0.053321 -0.0229195" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.282956"/>
                    <body name="left_hand" pos="-3.81033e-07 0.106842 0.000252631">
                      <geom name="left_hand" size="0.0177664 0.0259675" pos="-0.0110409 0.0328831 -0.0189766" quat="0.707107 0.707107 0 0" type="capsule" contype="4" conaffinity="59" condim="1" mass="0.100607"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_collar" pos="0.0584886 -0.066257 0.123075">
              <joint name="right_collar" type="ball" stiffness="538.964" armature="0.02" damping="26.9482"/>
              <geom name="right_collar" size="0.0454223 0.0158562" pos="-0.00808151 -0.0811595 -0.00190047" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.57198"/>
              <body name="right_shoulder" pos="-0.00636442 -0.113531 -0.0320085">
                <joint name="right_shoulder" type="ball" stiffness="359.31" armature="0.02" damping="19.762"/>
                <geom name="right_shoulder" size="0.047404 0.0918348" pos="-0.000680761 -0.125018 -0.000768345" quat="0.707107 0.707107 0 0" type="capsule" contype="0" condim="1" mass="1.70403"/>
                <body name="right_elbow" pos="-0.00136152 -0.250035 -0.00153669">
                  <joint name="right_elbow" type="ball" stiffness="224.569" armature="0.02" damping="10.7793"/>
                  <geom name="right_elbow" size="0.0317666 0.0952326" pos="0.000198912 -0.117469 0.000182734" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="1.01864"/>
                  <body name="right_wrist" pos="0.000397825 -0.234938 0.000365468">
                    <joint name="right_wrist" type="ball" stiffness="71.8619" armature="0.02" damping="3.5931"/>
                    <geom name="right_wrist" size="0.034981 0.0111113" pos="0.015332 -0.053321 -0.0229195" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.282956"/>
                    <body name="right_hand" pos="-3.81033e-07 -0.106842 0.000252631">
                      <geom name="right_hand" size="0.0177664 0.0259675" pos="-0.0110409 -0.0328831 -0.0189766" quat="0.707107 0.707107 0 0" type="capsule" contype="8" conaffinity="55" condim="1" mass="0.100607"/>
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
